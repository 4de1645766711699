"""Why a dimension is what it is, and why a model rejects some sizes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

from shapelens.analysis.baked import Baked, baked_sizes
from shapelens.analysis.chain import Link, chain_of
from shapelens.analysis.general import declared_values, generalised, pinned
from shapelens.analysis.markers import Place, number_at
from shapelens.analysis.provenance import Slot
from shapelens.analysis.requirements import Problem, Requirement
from shapelens.analysis.result import Analysis, analyse
from shapelens.errors import RequestError
from shapelens.request import Request
from shapelens.rules.context import Need
from shapelens.symbolic import Condition, Dim, Symbol, Truth, substitute, symbols_of
from shapelens.symbolic.constraints import Constraints
from shapelens.symbolic.formulas import Formula, walk
from shapelens.symbolic.program import Program
from shapelens.symbolic.search import nearby_legal, nearest_values


class Remedy(NamedTuple):
    """Sizes at which the model was analysed again, and ran."""

    sizes: dict[str, int]
    request: Request
    neighbours: dict[str, list[int]]
    """For each symbol that had to change, its closest legal values below and above, with the others as in `sizes`."""


class Failure(NamedTuple):
    problem: Problem
    operands: list[Link]
    """The sizes that the failing requirement is about, as formulas of the freed symbols."""
    chain: list[Link]
    """All that they rest on, sources first."""
    culprit: Link | None
    """The earlier node that rounded a size down, or else the constant or weight that a size had to match."""
    symbols: list[Symbol]
    broken: list[Truth]
    """The contract's conditions that do not hold."""
    remedy: Remedy | None


def dimension_chain(analysis: Analysis, key: str, axis: int) -> list[Link]:
    """Every number that a tensor's size rests on, sources first, so that the size itself is last."""
    provenance = analysis.provenance
    name = key
    path: tuple[int, ...] = ()
    while name not in analysis.values and name.rpartition("#")[2].isdigit():
        name, _, index = name.rpartition("#")
        path = (int(index), *path)
    place = Place(path, False, axis)
    holders = (each for each in provenance.activations if name in each.values)
    activation = next(holders, analysis.root)
    if axis < 0 or number_at(provenance.value(activation, name), place) is None:
        raise RequestError(f'No size is known for axis {axis} of "{analysis.model.label(name)}".')
    return list(chain_of(provenance, [Slot(activation, name, place)]).values())


def _divisor(number: Any) -> int:
    """What the input's size has been divided by on the way to this one."""
    return math.prod(part.args[1] for part in walk((number,)) if part.kind == "//" and isinstance(part.args[1], int))


class Explanation:
    """What is wrong at an analysis's sizes. The formulas are over `general`'s symbols, whose values are `sizes`."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.general, self.sizes = generalised(analysis)
        self._values: dict[Symbol, Dim] = {self.general.symbols[name]: size for name, size in self.sizes.items()}

    def at_sizes(self, formula: Any) -> Any:
        try:
            return substitute(formula, self._values)
        except ArithmeticError:
            return formula

    @cached_property
    def baked(self) -> list[Baked]:
        """The constants that hold a size which is no longer the one that they were exported at."""
        return [each for each in baked_sizes(self.general) if self.at_sizes(each.follows) != each.number]

    @cached_property
    def failure(self) -> Failure | None:
        if self.analysis.ok:
            return None
        problem = self.analysis.problems[0]
        requirement = self._general_requirement(problem)
        if requirement is None:
            return Failure(problem, [], [], None, [], [], self._remedy())
        provenance = self.general.provenance
        activation, node = requirement.activation, requirement.node
        outcome = next(outcome for _, each, outcome in activation.notable if each is node)
        need = Need(requirement.condition, requirement.message, requirement.details)
        slots = (
            provenance.behind_need(activation, node, outcome, need) if len(outcome.operands) == len(node.inputs) else []
        )
        links = chain_of(provenance, slots)
        operands, chain = [links[slot] for slot in slots], list(links.values())
        involved = symbols_of(requirement.condition) | symbols_of(requirement.path)
        involved = involved.union(*(link.number.symbols for link in operands if isinstance(link.number, Formula)))
        symbols = [each for each in self.general.symbols.values() if each in involved]
        constraints = self.general.constraints if self.general.ok else []
        broken = [each for each in constraints if self.at_sizes(each) is False]
        return Failure(problem, operands, chain, self._culprit(requirement, links), symbols, broken, self._remedy())

    def _general_requirement(self, problem: Problem) -> Requirement | None:
        at_node = [each for each in self.general.requirements if each.node is problem.node and not each.warning]
        failing = (
            each for each in at_node if self.at_sizes(each.condition) is False and self.at_sizes(each.path) is True
        )
        return next(failing, problem.requirement if self.general is self.analysis else None)

    def readable(self, number: Any) -> Any:
        """A formula without the cases for sizes smaller than these."""
        return self._lower_bounds.simplify(number) if isinstance(number, Formula) else number

    @cached_property
    def _lower_bounds(self) -> Constraints[None]:
        conditions = dict.fromkeys((*(each.condition for each in self.general.requirements), *self.general.constraints))
        bounds = (
            each for each in conditions if isinstance(each, Condition) and each.kind == ">=" and len(each.symbols) == 1
        )
        return Constraints(dict.fromkeys(each for each in bounds if self.at_sizes(each) is True))

    def _culprit(self, requirement: Requirement, links: Mapping[Slot, Link]) -> Link | None:
        shrinking = [link for link in links.values() if link.node and self._before(link, links) > self._after(link)]
        if isinstance(requirement.condition, Condition) and requirement.condition.kind == ">=" and shrinking:
            return shrinking[-1]
        if stored := [link for link in links.values() if link.root in ("constant", "weight") and link.number != 1]:
            return max(stored, key=lambda link: (link.slot.place.is_element, self._after(link)))
        return next(reversed([link for link in shrinking if self._rounds(link, links)] or shrinking), None)

    def _after(self, link: Link) -> int:
        number = self.at_sizes(link.number)
        return number if isinstance(number, int) else 0

    def _before(self, link: Link, links: Mapping[Slot, Link]) -> int:
        return max((self._after(links[source]) for source in link.sources), default=0)

    def _rounds(self, link: Link, links: Mapping[Slot, Link]) -> bool:
        """Whether the node divides a size which does not divide evenly here."""
        stride = _divisor(link.number) // max(_divisor(links[source].number) for source in link.sources)
        return stride > 1 and self._before(link, links) != stride * self._after(link)

    def _remedy(self) -> Remedy | None:
        if not self.sizes:
            return None
        declared = {each.name: size for each, size in declared_values(self.general).items()}
        # At any other size a baked constant gives wrong results, even where the model runs.
        baked = {each.name for found in self.baked for each in symbols_of(found.follows)} & declared.keys()
        start = self.sizes | {name: declared[name] for name in baked}
        for sizes in (*nearby_legal(self.general.constraints, start), self.sizes | declared):
            if sizes != self.sizes and self._runs(sizes):
                changed = [name for name in self.sizes if sizes[name] != self.sizes[name]]
                neighbours = {
                    name: [sizes[name]] if name in baked else self._neighbours(sizes, name) for name in changed
                }
                return Remedy(sizes, pinned(self.general, sizes), neighbours)
        return None

    def _neighbours(self, legal: dict[str, int], name: str) -> list[int]:
        start = legal | {name: self.sizes[name]}
        found = nearest_values(Program.requiring(self.general.constraints), start, self.general.symbols[name])
        others = (
            size for size in found if size is not None and size != legal[name] and self._runs(legal | {name: size})
        )
        return sorted({legal[name], *others})

    def _runs(self, sizes: Mapping[str, int]) -> bool:
        try:
            return analyse(self.analysis.model, pinned(self.general, sizes)).ok
        except RequestError:
            # A size that the file gives as a difference may have turned negative.
            return False
