"""The calls in progress, as far as recursion needs to know them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from shapelens.analysis.trace import NOTHING, Target
from shapelens.rules.arguments import Values


@dataclass(slots=True, eq=False)
class Frame:
    target: Target
    forks: int
    """How many undecided branches were open when it began."""
    waiting: int
    """How many callers had more to do after their call when it began."""
    trip: int = 0
    general: bool = False
    """Its arguments stand for every trip, so a call of the same function goes no deeper."""
    guess: Callable[[], Values] = lambda: NOTHING
    """What a recursive call gives, for a caller that goes on computing with it."""
    guessed: bool = False
    open: bool = True


class Frames:
    """Holds a function at most once: a new trip hides the last one and all that it called."""

    def __init__(self) -> None:
        self._places: dict[Target, int] = {}
        self._stack: list[Frame] = []

    def find(self, target: Target) -> Frame | None:
        place = self._places.get(target)
        return None if place is None else self._stack[place]

    def push(self, frame: Frame) -> list[Frame]:
        """Gives the hidden frames, for `pop`."""
        place = self._places.get(frame.target, len(self._stack))
        hidden = self._stack[place:]
        del self._stack[place:]
        for each in hidden:
            del self._places[each.target]
        self._append(frame)
        return hidden

    def pop(self, hidden: list[Frame]) -> None:
        frame = self._stack.pop()
        frame.open = False
        del self._places[frame.target]
        for each in hidden:
            self._append(each)

    def _append(self, frame: Frame) -> None:
        self._places[frame.target] = len(self._stack)
        self._stack.append(frame)
