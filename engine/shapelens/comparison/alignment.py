"""Lines up what is left between matched vertices, as a text diff lines up the lines between common ones."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from shapelens.comparison.graph import Vertex

WINDOW = 40
"""How many vertices of each side are aligned at once, which keeps the time linear."""

_DOUBTFUL = 4
_GAP, _OTHER_CONTEXT, _OTHER_WEIGHTS, _OTHER_FORM, _OTHER_OPERATOR = 8, 1, 2, 7, 11


def gaps(before: list[Vertex], after: list[Vertex]) -> Iterator[tuple[list[Vertex], list[Vertex]]]:
    """The unmatched vertices of both sides between each two pairs of the longest run of pairs that keeps its order."""
    position = {vertex: at for at, vertex in enumerate(after)}
    pairs = [(at, position[vertex.partner]) for at, vertex in enumerate(before) if vertex.partner]
    bounds = [(-1, -1), *_longest_rising(pairs), (len(before), len(after))]
    for (old_start, new_start), (old_end, new_end) in pairwise(bounds):
        if old_end - old_start > 1 and new_end - new_start > 1:
            yield before[old_start + 1 : old_end], after[new_start + 1 : new_end]


def in_order(pairs: list[tuple[Vertex, Vertex]], after: list[Vertex]) -> Iterator[tuple[Vertex, Vertex]]:
    """The pairs that keep their order, as their neighbours in the list do. Others may only have swapped weights."""
    position = {vertex: at for at, vertex in enumerate(after)}
    rising = {at for at, _ in _longest_rising([(at, position[new]) for at, (_, new) in enumerate(pairs)])}
    rising |= {-1, len(pairs)}
    return (pair for at, pair in enumerate(pairs) if rising.issuperset((at - 1, at, at + 1)))


def in_step(
    pairs: list[tuple[Vertex, Vertex]], before: list[Vertex], after: list[Vertex]
) -> Iterator[tuple[Vertex, Vertex]]:
    """The pairs amid others that are shifted by as much. An edit can make a few vertices look like some others."""
    position = {vertex: at for side in (before, after) for at, vertex in enumerate(side)}
    for _, run in groupby(pairs, lambda pair: position[pair[1]] - position[pair[0]]):
        yield from list(run)[_DOUBTFUL:-_DOUBTFUL]


def _longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    lasts: list[int] = []
    lengths = []
    for _, value in pairs:
        length = bisect_left(lasts, value)
        lasts[length : length + 1] = [value]
        lengths.append(length)
    run: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(lasts) - len(run) - 1:
            run.append(pair)
    return run[::-1]


def is_too_unlike(before: list[Vertex], after: list[Vertex]) -> bool:
    """Whether so much came or went that windows which start together may have nothing in common."""
    old, new = (Counter(vertex.form for vertex in side if not vertex.partner) for side in (before, after))
    return max(old.total(), new.total()) > WINDOW and ((old - new) + (new - old)).total() > WINDOW // 2


def aligned(before: list[Vertex], after: list[Vertex]) -> Iterator[tuple[Vertex, Vertex]]:
    """Pairs that make the fewest edits. Vertices that the caller matches meanwhile are left out of later windows."""
    old, new = before[::-1], after[::-1]
    while True:
        old_window, new_window = _take(old), _take(new)
        if not old_window or not new_window:
            return
        is_last = not old and not new
        steps = _path(old_window, new_window, len(old), len(new))
        # The end of a window is aligned without seeing what follows it, so only its first half is kept.
        for row, column in steps if is_last else steps[: max(len(steps) // 2, 1)]:
            if row is not None and column is not None:
                yield old_window[row], new_window[column]
        if is_last:
            return
        kept = steps[: max(len(steps) // 2, 1)]
        old += reversed(old_window[sum(row is not None for row, _ in kept) :])
        new += reversed(new_window[sum(column is not None for _, column in kept) :])


def _take(stack: list[Vertex]) -> list[Vertex]:
    window: list[Vertex] = []
    while stack and (len(window) < WINDOW or stack[-1].partner):
        if not (vertex := stack.pop()).partner:
            window.append(vertex)
    return window


def _path(old: list[Vertex], new: list[Vertex], old_left: int, new_left: int) -> list[tuple[int | None, int | None]]:
    """The cheapest steps through both lists, or through one of them if more vertices follow."""
    costs = [list(range(0, _GAP * len(new) + 1, _GAP))]
    for vertex in old:
        above = costs[-1]
        cost = above[0] + _GAP
        line = [cost]
        for other, diagonal, vertical in zip(new, above, above[1:], strict=False):
            cost = (cost if cost < vertical else vertical) + _GAP
            diagonal += _cost(vertex, other) if vertex.op == other.op else _OTHER_OPERATOR
            if diagonal < cost:
                cost = diagonal
            line.append(cost)
        costs.append(line)

    row, column = len(old), len(new)
    if old_left or new_left:
        ends = [(row, at) for at in range(column, -1, -1)] + [(at, column) for at in range(row)]
        surplus = row + old_left - column - new_left
        row, column = min(ends, key=lambda end: costs[end[0]][end[1]] + abs(surplus - end[0] + end[1]) * _GAP // 2)
    steps: list[tuple[int | None, int | None]] = []
    while row or column:
        if row and column and costs[row][column] == costs[row - 1][column - 1] + _cost(old[row - 1], new[column - 1]):
            row, column = row - 1, column - 1
            steps.append((row, column))
        elif row and costs[row][column] == costs[row - 1][column] + _GAP:
            row -= 1
            steps.append((row, None))
        else:
            column -= 1
            steps.append((None, column))
    return steps[::-1]


def _cost(old: Vertex, new: Vertex) -> int:
    if old.form == new.form:
        return (old.exact != new.exact) * _OTHER_WEIGHTS + (old.context != new.context) * _OTHER_CONTEXT
    return _OTHER_FORM if old.op == new.op else _OTHER_OPERATOR
