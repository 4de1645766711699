"""Finds blocks that repeat, and splits a group with too many members where few tensors cross."""

from __future__ import annotations

import itertools
import re
from collections import Counter, defaultdict
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple, TypeAlias

from shapelens.outline.rows import INPUT, MARKER, OPERATOR, OUTPUT, Group, Row, Sheet
from shapelens.outline.scopes import template
from shapelens.reports.viewer.groups import outermost_first

Member: TypeAlias = Row | Group

BUSY = 32
"""Past this many members, a group is searched for blocks."""
CROWDED = 96
"""Past this many, it is cut into parts whatever its structure."""
PART_SIZE = 24
LONGEST_PERIOD = 12
SHORTEST_PORT_RUN = 4
MOST_PORTS = 12
SHORTEST_PREPARATION = 3

_CACHE_HALF = re.compile(r"(?<=\.)(key|value)$")


class _Summary(NamedTuple):
    """What a member holds. The two sums are equal for equal contents, in any order."""

    everything: int
    weighted: int
    operators: int
    first: Row | None
    last: int
    """The position of its last operator."""


class Structure:
    def __init__(self, sheet: Sheet) -> None:
        self.runs: list[list[Member]] = []
        self._summaries: dict[Member, _Summary] = {}
        self._sheet = sheet
        self._prepared: set[Group] = set()
        self._operators = sum(row.role == OPERATOR for row in sheet.rows)
        for group in reversed(outermost_first(sheet.root)):
            self._arrange(group)
            self._summarise(group)

    def _summary(self, member: Member) -> _Summary:
        if isinstance(member, Group):
            return self._summaries[member]
        if member.role != OPERATOR:
            return _Summary(0, 0, 0, None, member.index)
        code = hash((member.kind, 0))
        return _Summary(code, code if any(port.weights for port in member.operands) else 0, 1, member, member.index)

    def _summarise(self, group: Group) -> None:
        parts = list(map(self._summary, group.members)) or [_Summary(0, 0, 0, None, 0)]
        everything, weighted, operators, firsts, lasts = zip(*parts, strict=True)
        first = next(filter(None, firsts), None)
        self._summaries[group] = _Summary(sum(everything), sum(weighted), sum(operators), first, max(lasts))

    def _likeness(self, member: Member) -> object:
        """Equal for blocks that stack. Exporters share small operators between layers, so weights decide if any."""
        if isinstance(member, Row) or member.frame:
            return member
        summary = self._summaries[member]
        return template(member.name), member.kind, summary.weighted or summary.everything

    def _find_runs(self, members: list[Member]) -> list[list[Member]]:
        """Every member, in a run of its own or with its like."""
        return [list(run) for _, run in itertools.groupby(members, self._likeness)]

    def _arrange(self, group: Group, *, prepares: bool = True) -> None:
        ports = [each for each in group.members if isinstance(each, Row) and each.role in (INPUT, OUTPUT)]
        work = [each for each in group.members if isinstance(each, Group) or each.role not in (INPUT, OUTPUT)]
        busy = BUSY if group is self._sheet.root else 2 * BUSY
        if prepares and (len(work) > busy or any(isinstance(each, Group) and not each.frame for each in work)):
            work = self._preparations(work)
        # What only prepares something for the layers does not come between them.
        runs = self._find_runs(sorted(work, key=self._follows_layers))
        if len(runs) > busy:
            runs = self._find_runs(sorted(work, key=lambda member: self._summary(member).last))
            runs = self._find_runs(self._repeats(self._blocks(runs)))
        while len(runs) > CROWDED:
            runs = [[part] for part in self._parts(runs)]
        self.runs += [run for run in runs if len(run) > 1]
        inputs, outputs = ([each for each in ports if each.role == role] for role in (INPUT, OUTPUT))
        work = [member for run in runs for member in run]
        group.members = [*self._ports(inputs, "inputs"), *work, *self._ports(outputs, "outputs")]

    def _follows_layers(self, member: Member) -> bool:
        if isinstance(member, Group):
            return member not in self._prepared
        return any(port.maker.role != INPUT for port in member.flow())

    def _preparations(self, members: list[Member]) -> list[Member]:
        """Wraps the loose operators that only make masks, positions and the like for the real layers."""
        chains: dict[Row, list[Row]] = {}
        start = min((first.index for each in members if (first := self._summary(each).first)), default=0)
        for row in members:
            if not isinstance(row, Row) or row not in self._weightless:
                continue
            sources = [port.maker for port in row.flow() if port.maker.role != INPUT and port.maker.index >= start]
            if all(each in chains for each in sources):
                joined = sorted({id(chains[each]): chains[each] for each in sources}.values(), key=len)
                chain = chains[row] = joined.pop() if joined else []
                for other in joined:
                    chains.update(dict.fromkeys(other, chain))
                    chain += other
                chain.append(row)
        result: list[Member] = []
        for member in members:
            chain = chains.get(member, []) if isinstance(member, Row) else []
            if not SHORTEST_PREPARATION <= len(chain) <= self._operators // 3:
                result.append(member)
            elif member is chain[-1]:
                inputs = (port.maker.hint for row in chain for port in row.flow() if port.maker.role == INPUT)
                group = Group(None, f"from {next(inputs, 'sizes')}")
                group.members = sorted(chain, key=lambda row: row.index)
                self._arrange(group, prepares=False)
                self._summarise(group)
                self._prepared.add(group)
                result.append(group)
        return result

    @cached_property
    def _weightless(self) -> set[Row]:
        """The operators that no weight has reached."""
        found: set[Row] = set()
        for row in self._sheet.rows:
            if row.role == OPERATOR and all(
                not port.weights and (port.maker in found or port.maker.role not in (OPERATOR, MARKER))
                for port in row.operands
            ):
                found.add(row)
        return found

    def _ports(self, rows: list[Row], name: str) -> list[Member]:
        """Numbered inputs or outputs of one type stack, as the caches of a language model do."""
        alike: dict[object, list[Member]] = defaultdict(list)
        for row in rows:
            alike[template(_CACHE_HALF.sub("", row.hint)), row.outputs[0].value].append(row)
        stacks = [run for run in alike.values() if len(run) > 1]
        if len(stacks) == 1 and len(stacks[0]) < SHORTEST_PORT_RUN:
            stacks = []
        self.runs += stacks
        if len(rows) - sum(len(run) - 1 for run in stacks) <= MOST_PORTS:
            return list(rows)
        members: list[Member] = list(rows)
        while len(members) > CROWDED**2 // 8:
            members = [self._wrap(members[at : at + CROWDED], name) for at in range(0, len(members), CROWDED)]
        return [self._wrap(members, name)]

    def _wrap(self, members: list[Member], name: str) -> Group:
        group = Group(None, name)
        group.members = members
        self._summarise(group)
        return group

    def _cut_costs(self, runs: list[list[Member]]) -> list[int]:
        return [self._crossing[self._summary(run[-1]).last] for run in runs]

    @cached_property
    def _crossing(self) -> list[int]:
        """How many tensors a cut after each row would cross.

        Only those count that follow from the first weight on the longest way through the model. Masks, positions and
        caches go to every layer, and say nothing about where one ends.
        """
        rows = [row for row in self._sheet.rows if row.role in (OPERATOR, MARKER)]
        flows = {row: row.flow() for row in rows}
        ways: dict[Row, tuple[int, Row]] = {}
        for row in rows:
            length, start = max(
                (ways[p.maker] for p in flows[row] if p.maker in ways), key=itemgetter(0), default=(0, row)
            )
            if length or any(port.weights for port in row.operands):
                ways[row] = length + 1, start
        backbone = {max(ways.values(), key=itemgetter(0))[1]} if ways else set(rows)
        ends = {}
        for row in rows:
            for port in flows[row]:
                if port.maker in backbone:
                    backbone.add(row)
                    ends[port] = row.index
        changes = [0] * (len(self._sheet.rows) + 1)
        for port, end in ends.items():
            changes[port.maker.index] += 1
            changes[end] -= 1
        return list(itertools.accumulate(changes))

    def _blocks(self, runs: list[list[Member]]) -> list[Member]:
        """Wraps each stretch in which the flow divides and joins again, such as a residual block."""
        costs = self._cut_costs(runs)
        narrowest = max(sorted(costs)[len(costs) // 50], 1)
        operators = sum(self._summary(member).operators for run in runs for member in run)
        members: list[Member] = []
        stretch: list[list[Member]] = []
        for index, (run, cost) in enumerate(zip(runs, costs, strict=True)):
            stretch.append(run)
            if cost <= narrowest or index == len(runs) - 1:
                inside = [member for each in stretch for member in each]
                is_most = sum(self._summary(member).operators for member in inside) > 0.6 * operators
                if 3 <= len(stretch) == len(inside) <= CROWDED and not is_most:
                    inside = [self._wrap(inside, "")]
                members += inside
                stretch = []
        return members

    def _repeats(self, members: list[Member]) -> list[Member]:
        """Wraps each period of a sequence that repeats, so that attention and feed-forward make one layer."""
        codes = [(each := self._summary(member)).weighted or each.everything or id(member) for member in members]
        result: list[Member] = []
        at = 0
        while at < len(members):
            period, times = max(
                ((size, _times(codes, at, size)) for size in range(1, LONGEST_PERIOD + 1)),
                key=lambda found: (found[1] - 1) * found[0],
            )
            operators = sum(self._summary(member).operators for member in members[at : at + period])
            if operators < 3:
                period, times = 1, period * times
            for _ in range(times):
                result.append(members[at] if period == 1 else self._wrap(members[at : at + period], ""))
                at += period
        unnamed = [member for member in result if isinstance(member, Group) and not member.name]
        for number, block in enumerate(unnamed):
            block.name, block.kind = f"block.{number}", self._chief(block)
            for part, inner in enumerate(each for each in block.members if isinstance(each, Group) and not each.name):
                inner.name, inner.kind = f"block.{number}.{part}", self._chief(inner)
        return result

    def _chief(self, group: Group) -> str:
        """What a made-up group is mostly about: the commonest operator among those with weights."""
        rows = [each for inner in outermost_first(group) for each in inner.members if isinstance(each, Row)]
        if any("Softmax" in row.op for row in rows) and sum("MatMul" in row.op for row in rows) > 1:
            return "with attention"
        weighted = [row for row in rows if any(port.weights for port in row.operands)]
        op, count = Counter(row.op for row in weighted or rows).most_common(1)[0]
        return f"{count} {op}" if count > 1 else op

    def _parts(self, runs: list[list[Member]]) -> list[Group]:
        costs = self._cut_costs(runs)
        levels = next(depth for depth in itertools.count(2) if PART_SIZE**depth >= len(runs))
        size = max(round(len(runs) ** (1 / levels)), PART_SIZE // 2)
        parts, start = [], 0
        while start < len(runs):
            end = len(runs)
            if end - start > size * 3 // 2:
                window = range(start + size * 2 // 3, min(start + size * 3 // 2, end - 2))
                end = min(window, key=lambda at: (costs[at - 1], abs(at - start - size)))
            self.runs += [run for run in runs[start:end] if len(run) > 1]
            parts.append(self._wrap([member for run in runs[start:end] for member in run], ""))
            start = end
        counted = 0
        for part in parts:
            summary = self._summaries[part]
            part.name = f"ops {counted + 1}–{counted + summary.operators}"
            part.kind = f"from {summary.first.op}" if summary.first else ""
            counted += summary.operators
        return parts


def _times(codes: list[int], start: int, size: int) -> int:
    """How often the stretch at `start` comes in a row."""
    stretch, times = codes[start : start + size], 1
    while codes[start + times * size : start + (times + 1) * size] == stretch:
        times += 1
    return times
