"""Under which conditions each activation runs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from shapelens.analysis.trace import Activation, Site, callers_first
from shapelens.ir.graph import Node
from shapelens.rules.joining import depends_on_data
from shapelens.symbolic import Dim, TooComplex, Truth, all_of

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
        self.of: dict[Activation, dict[Path, Dim]] = {}
        """Callers first, each with how often it runs on each path. A loop of unknown length counts one trip."""
        self.forks: list[Fork] = []
        incoming: dict[Activation, dict[Path, Dim]] = {root: {Path(): 1}}
        for activation in callers_first(root, follow):
            paths = self.of[activation] = _rejoined(incoming.pop(activation, {}))
            for site in filter(follow, activation.sites):
                for path, runs in paths.items():
                    for arm, taken in zip(site.arms, self._branch(path, site), strict=True):
                        if taken.condition is not False:
                            ways = incoming.setdefault(arm.callee, {})
                            ways[taken] = _more_runs(ways.get(taken, 0), runs, site.times)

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


def _more_runs(runs: Dim, caller_runs: Dim, times: Dim | None) -> Dim:
    try:
        return runs + caller_runs * (1 if times is None else times)
    except TooComplex:
        return runs


def _rejoined(paths: dict[Path, Dim]) -> dict[Path, Dim]:
    pending = list(paths) if len(paths) > 1 else []
    while pending:
        fork = pending.pop().fork
        if fork is None or not fork.complete:
            continue
        runs = {paths.get(arm) for arm in fork.arms if arm.condition is not False}
        if len(runs) == 1 and (each := runs.pop()) is not None:
            for arm in fork.arms:
                paths.pop(arm, None)
            paths[fork.parent] = _more_runs(paths.get(fork.parent, 0), each, 1)
            pending.append(fork.parent)
    if len(paths) <= MAX_PATHS:
        return paths
    kept = sorted((path for path in paths if path.certain), key=lambda path: path.depth)[: MAX_PATHS // 2]
    return {path: paths[path] for path in kept} | {Path(True, False): 1}
