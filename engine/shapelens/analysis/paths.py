"""Under which conditions each activation runs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from shapelens.analysis.trace import Activation, Site, callers_first
from shapelens.ir.graph import Node
from shapelens.rules.joining import depends_on_data
from shapelens.symbolic import TooComplex, Truth, all_of

MAX_PATHS = 16
MAX_DEPTH = 24
"""Past this many ways to one function, or branches within branches, it is only known that the function may run."""


@dataclass(slots=True, eq=False)
class Fork:
    node: Node
    parent: Path
    complete: bool
    """One of its arms always runs."""
    arms: list[Path] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Path:
    condition: Truth = True
    """What the inputs must satisfy for it to be taken."""
    certain: bool = True
    """The condition is also enough: no branch on the way depends on data."""
    guard: Truth = True
    fork: Fork | None = None
    depth: int = 0


class Paths:
    """Where every arm of a branch goes on to one function, that function is back on the path before the branch."""

    def __init__(self, root: Activation, follow: Callable[[Site], bool]) -> None:
        self.of: dict[Activation, list[Path]] = {}
        """Callers come first."""
        self.forks: list[Fork] = []
        incoming: dict[Activation, list[Path]] = {root: [Path()]}
        for activation in callers_first(root, follow):
            paths = self.of[activation] = _rejoined(incoming.pop(activation))
            for site in filter(follow, activation.sites):
                for arm in site.arms:
                    incoming.setdefault(arm.callee, [])
                for path in paths:
                    for arm, taken in zip(site.arms, self._branch(path, site), strict=True):
                        if taken.condition is not False:
                            incoming[arm.callee].append(taken)

    def _branch(self, path: Path, site: Site) -> list[Path]:
        alternatives = [arm for arm in site.arms if not arm.optional]
        if len(alternatives) == 1 and (len(site.arms) > 1 or site.arms[0].guard is True):
            return [Path(path.condition, False) if arm.optional else path for arm in site.arms]
        fork = Fork(site.node, path, complete=len(site.arms) > 1)
        fork.arms = [_extended(path, arm.guard, fork) for arm in site.arms]
        self.forks.append(fork)
        return fork.arms


def _extended(path: Path, guard: Truth, fork: Fork) -> Path:
    if path.depth < MAX_DEPTH and not depends_on_data(guard):
        try:
            return Path(all_of(path.condition, guard), path.certain, guard, fork, path.depth + 1)
        except TooComplex:
            pass
    return Path(path.condition, False, guard, fork, path.depth + 1)


def _rejoined(incoming: Iterable[Path]) -> list[Path]:
    paths = dict.fromkeys(incoming)
    pending = list(paths)
    while pending and len(paths) > 1:
        fork = pending.pop().fork
        if fork and fork.complete and all(arm in paths or arm.condition is False for arm in fork.arms):
            for arm in fork.arms:
                paths.pop(arm, None)
            paths[fork.parent] = None
            pending.append(fork.parent)
    kept = [path for path in paths if len(paths) == 1 or not _lies_within(path, paths)]
    return kept if len(kept) <= MAX_PATHS else [*[p for p in kept if p.certain][: MAX_PATHS - 1], Path(True, False)]


def _lies_within(path: Path, others: dict[Path, None]) -> bool:
    for _ in range(MAX_DEPTH):
        if path.fork is None:
            break
        path = path.fork.parent
        if path in others:
            return True
    return False
