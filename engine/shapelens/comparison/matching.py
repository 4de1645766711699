"""Pairs the vertices of two graphs, surest first.

Inputs, outputs and weights that occur once are the first pairs. Each pair then proposes its neighbours, and the
proposal that most edges bear out is taken next. What edits have cut off from every pair is aligned in reading order.
Nodes that differ are paired last, so that they never take the place of one that is unchanged.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from heapq import heappop, heappush
from itertools import count, islice
from operator import attrgetter

from shapelens.comparison.alignment import aligned, gaps, in_order, in_step, is_too_unlike
from shapelens.comparison.graph import INPUT, OUTPUT, Graph, Vertex, widened

_EDGES_WEIGHED = 24
"""Only so many of a vertex's operands or readers are looked at, so that a much-read value costs no more than others."""
_CONTEXT_RADIUS = 4
_READER_LABELS = attrgetter("exact"), attrgetter("form")

Pair = tuple[Vertex, Vertex]
_Rank = tuple[int, ...]


def match(before: Graph, after: Graph, interface: Iterable[Pair]) -> None:
    """Sets each vertex's `partner`."""
    matcher = _Matcher(before, after)
    anchors = list(_unique(before.vertices, after.vertices, attrgetter("weights")))
    matcher.take([*interface, *in_order(anchors, after.vertices)])
    left = list(gaps(before.vertices, after.vertices))
    if unlike := {old for olds, news in left if is_too_unlike(olds, news) for old in olds}:
        contexts = _wide_contexts(before.vertices) | _wide_contexts(after.vertices)
        alike = [pair for pair in _unique(before.vertices, after.vertices, contexts.get) if pair[0] in unlike]
        matcher.take(in_step(alike, before.vertices, after.vertices))
        left = list(gaps(before.vertices, after.vertices))
    similar = []
    for gap in left:
        for old, new in aligned(*gap):
            if old.form == new.form:
                matcher.take([(old, new)])
            elif old.op == new.op:
                similar.append((old, new))
    matcher.take(anchors)
    for vertex in [vertex for vertex in before.vertices if _is_misplaced(vertex)]:
        if partner := vertex.partner:
            partner.partner = vertex.partner = None
    matcher.loosen()
    for pair in similar:
        matcher.take([pair])


class _Matcher:
    def __init__(self, before: Graph, after: Graph) -> None:
        self.before = before
        self.after = after
        self.is_loose = False
        self.proposals: list[tuple[_Rank, int, Vertex, Vertex]] = []
        self.serial = count()

    def take(self, pairs: Iterable[Pair]) -> None:
        taken = []
        for old, new in pairs:
            if not old.partner and not new.partner:
                old.partner, new.partner = new, old
                taken.append((old, new))
        for pair in taken:
            self.propose_neighbours(*pair)
        self.spread()

    def loosen(self) -> None:
        """From now on, also pair vertices whose edges, attributes or operators differ."""
        self.is_loose = True
        left = [old for old in self.before.vertices if not old.partner]
        near = {each for old in left for each in (*old.edges.values(), *(reader for reader, _ in old.readers))}
        for old in self.before.vertices:
            if old.partner and old in near:
                self.propose_neighbours(old, old.partner)
        self.spread()

    def spread(self) -> None:
        while self.proposals:
            _, _, old, new = heappop(self.proposals)
            if not old.partner and not new.partner:
                old.partner, new.partner = new, old
                self.propose_neighbours(old, new)

    def propose_neighbours(self, old: Vertex, new: Vertex) -> None:
        for position, source in old.edges.items():
            if not source.partner and (other := new.edges.get(position)) and not other.partner:
                self.propose(source, other)
        olds = [reader for reader in old.readers if not reader[0].partner]
        news = [reader for reader in new.readers if not reader[0].partner] if olds else []
        if len(olds) == len(news) == 1:
            if olds[0][1] == news[0][1] or self.is_loose:
                self.propose(olds[0][0], news[0][0])
        elif self.is_loose and len(olds) * len(news) <= _EDGES_WEIGHED:
            for one, _ in olds:
                for another, _ in news:
                    self.propose(one, another)
        elif news:
            for pair in dict.fromkeys(pair for label in _READER_LABELS for pair in _unique_readers(olds, news, label)):
                self.propose(*pair)

    def propose(self, old: Vertex, new: Vertex) -> None:
        if old.context != new.context and not self.is_loose:
            return
        if old.op in (INPUT, OUTPUT) or (old.op != new.op and not (old.node and new.node)):
            return
        sources, readers = _shared_sources(old, new), _shared_readers(old, new)
        is_fed_alike = sources == len(old.edges) == len(new.edges) > 0
        is_read_alike = readers == len(old.readers) == len(new.readers) > 0
        if not self.is_loose and not (is_fed_alike or is_read_alike):
            return
        if old.op != new.op and not (sources and readers) and not self.is_replacement(old, new, sources + readers):
            return
        rank = (
            old.op != new.op,
            old.form != new.form,
            not (is_fed_alike or is_read_alike),
            old.exact != new.exact,
            old.context != new.context,
            not (is_fed_alike and is_read_alike),
            _differ_in_scope(old, new),
            -sources - readers,
        )
        heappush(self.proposals, (rank, next(self.serial), old, new))

    def is_replacement(self, old: Vertex, new: Vertex, shared_edges: int) -> bool:
        """Where only one side of two different operators agrees, they must at least do the same kind of work."""
        if not (shared_edges and old.node and new.node):
            return False
        family = self.before.model.operators.family(old.node.op)
        return family is not None and family == self.after.model.operators.family(new.node.op)


def _differ_in_scope(old: Vertex, new: Vertex) -> bool:
    is_spelt_alike = old.node and new.node and old.node.scope == new.node.scope
    return not is_spelt_alike and old.scope != new.scope


def _shared_sources(old: Vertex, new: Vertex) -> int:
    shared = 0
    for position, source in islice(old.edges.items(), _EDGES_WEIGHED):
        if source.partner and source.partner is new.edges.get(position):
            shared += 1
    return shared


def _shared_readers(old: Vertex, new: Vertex) -> int:
    shared = 0
    for reader, position in old.readers[:_EDGES_WEIGHED]:
        if reader.partner and reader.partner.edges.get(position) is new:
            shared += 1
    return shared


def _is_misplaced(old: Vertex) -> bool:
    """Whether a pair shares no edge, and reads something that its partner could have read and does not."""
    new = old.partner
    if new is None or old.node is None or _shared_sources(old, new) or _shared_readers(old, new):
        return False
    return any(source.partner and (other := new.edges.get(at)) and other.partner for at, source in old.edges.items())


def _unique(before: list[Vertex], after: list[Vertex], label: Callable[[Vertex], Hashable]) -> Iterator[Pair]:
    """The vertices whose label occurs once on each side."""
    olds, news = ({label(vertex): vertex for vertex in side} for side in (before, after))
    counts = Counter(map(label, [*before, *after]))
    return ((old, news[key]) for key, old in olds.items() if key is not None and key in news and counts[key] == 2)


def _unique_readers(
    before: list[tuple[Vertex, int]], after: list[tuple[Vertex, int]], label: Callable[[Vertex], int]
) -> Iterator[Pair]:
    sides: list[dict[tuple[int, int], Vertex | None]] = [{}, {}]
    for side, readers in zip(sides, (before, after), strict=True):
        for reader, position in readers:
            key = label(reader), position
            side[key] = None if key in side else reader
    return ((old, new) for key, old in sides[0].items() if old and (new := sides[1].get(key)))


def _wide_contexts(vertices: list[Vertex]) -> dict[Vertex, int]:
    hashes = {vertex: vertex.context for vertex in vertices}
    for _ in range(_CONTEXT_RADIUS - 1):
        hashes = widened(hashes)
    return hashes
