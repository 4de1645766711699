"""One analysis of a model under a request. All but the run itself is worked out on first use."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from shapelens.analysis.contract import Contract
from shapelens.analysis.empty_inputs import require_filled_inputs
from shapelens.analysis.flat import flat_values
from shapelens.analysis.fresh import Birth, FreshSymbols
from shapelens.analysis.inputs import inputs_of
from shapelens.analysis.interpreter import Interpreter
from shapelens.analysis.names import listed
from shapelens.analysis.paths import Paths
from shapelens.analysis.requirements import Problem, Requirement, problems_of, requirements_of
from shapelens.analysis.stored import dtype_conflicts
from shapelens.analysis.trace import Gap
from shapelens.errors import RequestError
from shapelens.ir.graph import Model, Node
from shapelens.ir.traversal import ordered_symbols, tensors_in
from shapelens.ir.values import NEVER, VARYING, Items, Tensor, Value
from shapelens.request import Request
from shapelens.rules.cases import given
from shapelens.symbolic import Dim, Symbol, Truth, eq
from shapelens.types import DType

if TYPE_CHECKING:
    from shapelens.analysis.cost import Cost
    from shapelens.analysis.evaluation import Evaluation, ShapeProgram
    from shapelens.analysis.explain import Explanation
    from shapelens.analysis.provenance import Provenance


class TensorInfo(NamedTuple):
    dtype: DType | None
    shape: tuple[Dim | None, ...] | None
    """As it reads at legal sizes. None for an unknown rank, and for a size that differs between calls."""
    source: Literal["inferred", "stored"] = "inferred"
    layout: str | None = None


def analyse(model: Model, request: Request | None = None) -> Analysis:
    return Analysis(model, request or Request())


class Analysis:
    def __init__(self, model: Model, request: Request) -> None:
        self.model = model
        self.request = request
        self._inputs = inputs_of(model, request)
        self.inputs: Mapping[str, Value] = self._inputs.values
        settings = self._inputs.settings
        self.symbols: dict[str, Symbol] = {each.name: each for each in ordered_symbols(self.inputs.values())}
        """The free sizes and values of the inputs, in order."""
        self.assumed = settings.assumed
        chosen = {name: settings.replacements.get(each, each) for name, each in settings.pending.items()}
        self.sets_data_sizes = bool(chosen)
        """The request names a size from data. Such names count nodes, so they do not fit a changed model."""
        fresh = FreshSymbols(model, self.symbols, chosen)
        self._interpreter = Interpreter(model, fresh, stored_shapes_apply=self._inputs.as_declared)
        self.scopes = self._interpreter.scopes
        self.root = self._interpreter.run(tuple(self.inputs.values()))
        if not model.operators.takes_empty:
            require_filled_inputs(model, self.root)
        self.data_symbols: Mapping[Symbol, Birth] = fresh.births
        """Every symbol that stands for something which the data decides, with the node that made it."""
        if unknown := [name for name in chosen if name not in fresh.names]:
            free = ordered_symbols(self.values.values(), sizes_only=True)
            names = listed(dict.fromkeys([*settings.names, *(each.name for each in free)])) or "all fixed"
            raise RequestError(f'The model has no dimension "{unknown[0]}"; its dimensions are {names}.')

    @cached_property
    def paths(self) -> Paths:
        """When each activation runs, leaving out the trips that are analysed only for their requirements."""
        return Paths(self.root, lambda site: site.shown)

    @cached_property
    def _checked_paths(self) -> Paths:
        if all(site.shown and site.checked for each in self.paths.of for site in each.sites):
            return self.paths
        return Paths(self.root, lambda site: site.checked)

    @cached_property
    def values(self) -> dict[str, Value]:
        """Every value that is used or computed, joined over its contexts, and right at illegal sizes too."""
        return self._interpreter.shared | flat_values(self.paths.of)

    @cached_property
    def outputs(self) -> dict[str, Value]:
        return dict(zip(self.model.main.outputs, self.root.results, strict=False))

    @cached_property
    def requirements(self) -> list[Requirement]:
        return requirements_of(self._checked_paths, self.data_symbols)

    @cached_property
    def gaps(self) -> dict[Node, Gap]:
        """The nodes at which inference stops, and why."""
        return {node: o.gap for each in self.paths.of for _, node, o in each.notable if o.gap is not None}

    @cached_property
    def operators_without_rule(self) -> list[str]:
        table = self.model.operators
        ops = {node.op for node in self.model.nodes()}
        return sorted({op.full_name for op in ops if table.find(op) is None})

    @cached_property
    def ties(self) -> list[Truth]:
        """What the file's shared dimension names say about the inputs' sizes, where that is still open."""
        found: dict[Truth, None] = {}
        for places in self._inputs.ties.values():
            values = [(self.inputs.get(name), axis) for name, axis in places]
            sizes = [value.shape[axis] for value, axis in values if isinstance(value, Tensor)]
            found.update(dict.fromkeys(eq(size, sizes[0]) for size in sizes))
        return [tie for tie in found if not isinstance(tie, bool)]

    @cached_property
    def contract(self) -> Contract:
        return Contract(self.requirements, list(self.symbols.values()), self.ties, self.assumed)

    @property
    def constraints(self) -> list[Truth]:
        return self.contract.constraints

    @property
    def legal_sizes(self) -> list[str]:
        """The contract in words, which owns up to what could not be checked."""
        unranked = (type(each) is Tensor and each.dims is None and not each.cases for each in self.values.values())
        if self.symbols and (self.gaps or any(unranked)):
            return [*self.contract.words, "some shapes are unknown, so the model may refuse more sizes"]
        return self.contract.words

    @cached_property
    def problems(self) -> list[Problem]:
        """What the runtime refuses on loading, then other errors, then warnings, each in the order of the nodes."""
        found = dtype_conflicts(self.model, self.root.values) + problems_of(self.requirements)
        found += [Problem("error", reason, node) for node, reason in self._interpreter.fresh.impossible.items()]
        if not any(each.severity == "error" for each in found) and self.contract.impossible_at is not None:
            found.append(self._no_legal_size())
        if NEVER in self.root.results and not any(each.severity == "error" for each in found):
            found.append(Problem("warning", "the model never returns, since a loop or a recursion has no way out"))
        found += [Problem("warning", warning) for warning in self._inputs.warnings]
        found += [
            Problem("warning", f'the data file "{name}" is missing or too short') for name in self.model.missing_files
        ]
        found += [Problem("warning", gap.reason, node) for node, gap in self.gaps.items() if gap.kind == "fault"]
        if any(each.lost_sizes for each in self._interpreter.joined.values()):
            found.append(
                Problem("warning", "the model branches too often to follow every path, so some sizes are open")
            )
        return sorted(found, key=lambda problem: problem.severity != "error")

    def _no_legal_size(self) -> Problem:
        if (
            self.assumed
            and Contract(self.requirements, list(self.symbols.values()), self.ties, []).impossible_at is None
        ):
            return Problem("error", f"no legal input size meets what is assumed: {listed(self.request.assume)}")
        last = next((each for each in self.requirements if each.node is self.contract.impossible_at), None)
        reason = f"no input size is legal: {last.describe()}" if last else "no input size is legal"
        return Problem("error", reason, last and last.node, last.operands if last else (), last)

    @property
    def ok(self) -> bool:
        """False where the model rejects the sizes. With free sizes, `constraints` says which of them it takes."""
        return not self.problems or self.problems[0].severity != "error"

    def info(self, tensor: Tensor) -> TensorInfo:
        shape = None
        legal = [each for when, each in tensor.cases if all(given(when, c) is not False for c in self.constraints)]
        if len(legal) == 1 and isinstance(legal[0], Tensor):
            tensor = legal[0]
        if tensor.dims is not None:
            simplify = self.contract.simplify
            sizes = [s if isinstance(s, int) else None if VARYING in s.symbols else simplify(s) for s in tensor.dims]
            shape = tuple(sizes)
        return TensorInfo(tensor.dtype, shape, "inferred", tensor.layout)

    @cached_property
    def tensors(self) -> dict[str, TensorInfo]:
        """By value name, with `#0`, `#1#0` and so on for the tensors inside a tuple. Unknown ones are left out."""
        infos: dict[int, TensorInfo] = {}
        found: dict[str, TensorInfo] = {}
        for name, value in self.values.items():
            if (info := infos.get(id(value))) is not None:
                found[name] = info
            elif type(value) is Tensor:
                found[name] = infos[id(value)] = self.info(value)
            elif type(value) is Items:
                for key, tensor in tensors_in(name, value):
                    if id(tensor) not in infos:
                        infos[id(tensor)] = self.info(tensor)
                    found[key] = infos[id(tensor)]
        for name in (name for node, gap in self.gaps.items() if gap.kind == "stored" for name in node.outputs):
            for key, _ in tensors_in(name, self.values[name]) if name else ():
                found[key] = found[key]._replace(source="stored")
        return found

    @cached_property
    def cost(self) -> Cost:
        from shapelens.analysis.cost import Cost

        return Cost(self)

    @property
    def departs_from_file(self) -> bool:
        """An input has another size, or a free one, where the file declares a number."""
        declared = self.model.declared
        return any(
            isinstance(fixed, int) and fixed != size
            for name, value in self.inputs.items()
            if isinstance(value, Tensor) and name in declared
            for fixed, size in zip(declared[name].shape or (), value.dims or (), strict=False)
        )

    @cached_property
    def provenance(self) -> Provenance:
        from shapelens.analysis.provenance import Provenance

        return Provenance(self.model, self.root)

    @cached_property
    def explanation(self) -> Explanation:
        from shapelens.analysis.explain import Explanation

        return Explanation(self)

    @cached_property
    def followers(self) -> dict[str, Dim]:
        from shapelens.analysis.usual_sizes import followers

        return followers(self)

    @cached_property
    def program(self) -> ShapeProgram:
        from shapelens.analysis.evaluation import ShapeProgram

        return ShapeProgram(self)

    def evaluate(self, /, **sizes: int) -> Evaluation:
        """The shapes and the verdict at these sizes, without walking the graph again."""
        from shapelens.analysis.evaluation import Evaluation

        return Evaluation(self.program, sizes)
