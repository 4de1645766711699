"""Applies one node's rule to its operands."""

from __future__ import annotations

import inspect
from typing import Any

from shapelens.analysis.cases import joined
from shapelens.analysis.fresh import FreshSymbols, is_small
from shapelens.analysis.trace import Gap, Outcome
from shapelens.errors import ModelFileError
from shapelens.ir.data import MAX_RANK, is_possible
from shapelens.ir.graph import Declared, Model, Node, Operator
from shapelens.ir.traversal import parts_of
from shapelens.ir.values import NEVER, UNKNOWN, Closures, Element, Items, Repeated, Scalar, Tensor, Undecided, Value
from shapelens.rules.arguments import Values
from shapelens.rules.context import Context, Rejected
from shapelens.rules.table import CONTROL, PLUMBING, Row
from shapelens.symbolic import TooComplex, eq
from shapelens.types import DType

MAX_NESTING = 32
MAX_NESTED_VALUES = 20_000
"""Tuples and closures past these limits are unknown."""
_MAX_NESTED_AFTERWARDS = 200
"""Once one value has passed them, or else a model could run up to the limit every few nodes."""


class Outcomes:
    """Equal values are one object here, so a node's operator and the identities of its operands find its outcome."""

    def __init__(self, model: Model, fresh: FreshSymbols, *, stored_shapes_apply: bool) -> None:
        self._model = model
        self._fresh = fresh
        self._stored_shapes_apply = stored_shapes_apply
        self._values: dict[object, Value] = {}
        self._extents: dict[int, tuple[Value, tuple[int, int]]] = {}
        self._most_nested = MAX_NESTED_VALUES
        self.known: dict[tuple[object, ...], Outcome] = {}

    def intern(self, value: Value) -> Value:
        if type(value) is Tensor or type(value) is Scalar:
            return self._values.setdefault(value, value)
        if type(value) is Items:
            items = tuple([item if type(item) is Items else self.intern(item) for item in value.items])
            value = self._values.setdefault((value.is_list, *map(id, items)), Items(items, value.is_list))
        depth, count = self._extent(value)
        if depth <= MAX_NESTING and (depth < 2 or count <= self._most_nested):
            return value
        self._most_nested = _MAX_NESTED_AFTERWARDS
        return UNKNOWN

    def _extent(self, value: Value) -> tuple[int, int]:
        """How deep a value is, and how many parts it has when written out: sharing can make that exponential."""
        if not isinstance(value, Items | Repeated | Closures):
            return 0, 1
        if id(value) not in self._extents:
            inner = [self._extent(each) for each in parts_of(value)]
            depth, count = max((each[0] for each in inner), default=0) + 1, sum(each[1] for each in inner) + 1
            self._extents[id(value)] = (value, (depth, count))
        return self._extents[id(value)][1]

    def begin(self, node: Node, operands: Values, key: tuple[object, ...]) -> Outcome | tuple[Context, Any]:
        """The outcome, or the context and the generator of a rule that has calls to make first."""
        for operand in operands:
            if operand is NEVER:
                return Outcome(operands, (NEVER,) * len(node.outputs))
        row = self._model.operators.find(node.op)
        if row is None:
            return self._without_rule(node, operands)
        ctx = Context(self._fresh.at(node), len(node.outputs))
        ctx.other_cases = []
        outcome = self._apply(ctx, row, node.op, operands)
        if not isinstance(outcome, Outcome):
            ctx.other_cases = None
            return ctx, outcome
        if ctx.other_cases:
            outcome = self._in_every_case(ctx, row, node, outcome)
        if not ctx.made_symbols:
            self.known[key] = outcome
        return outcome

    def _apply(self, ctx: Context, row: Row, op: Operator, operands: Values) -> Any:
        """The outcome, or a generator."""
        try:
            result = row.apply(ctx, op, operands)
            if inspect.isgenerator(result):
                return result
            results = self._model.operators.spread(result, ctx.outputs)
            if row.family not in (PLUMBING, CONTROL):
                results = tuple([self._completed(ctx, value) for value in results])
            return Outcome(operands, tuple(map(self.intern, results)), tuple(ctx.needs), tuple(ctx.work))
        except Exception as error:
            return stopped(ctx, operands, error)

    def _in_every_case(self, ctx: Context, row: Row, node: Node, first: Outcome) -> Outcome:
        runs = [(ctx.case, first)]
        for case in ctx.other_cases or ():  # A run may add to the list.
            other = Context(ctx.data_size, ctx.outputs)
            other.case, other.other_cases = case, ctx.other_cases
            outcome = self._apply(other, row, node.op, first.operands)
            runs.append((other.case, outcome))
        try:
            outcome = joined(runs, ctx.data_size)
        except TooComplex as error:
            return stopped(Context(ctx.data_size, ctx.outputs), first.operands, error)
        outcome.results = tuple(map(self.intern, outcome.results))
        return outcome

    def _completed(self, ctx: Context, value: Value) -> Value:
        """Gives the unknown elements of a small result symbols, so that all of its users agree on them."""
        if type(value) is Tensor:
            if value.dims is None:
                return value
            if len(value.dims) > MAX_RANK:
                raise Undecided(f"a result has more than {MAX_RANK} dimensions")
            if not is_possible(value.dims):
                ctx.fail("its result would have the shape {}", value.dims)
            if (value.elements is None or None in value.elements) and value.dtype and is_small(value.dtype, value.dims):
                count = value.size
                assert isinstance(count, int)
                elements = value.elements or (None,) * count
                filled = tuple([_opaque(ctx, value.dtype) if each is None else each for each in elements])
                return Tensor(value.dtype, value.dims, filled, value.layout, value.extremes)
        elif type(value) is Scalar:
            if value.value is None and value.dtype and is_small(value.dtype, ()):
                return Scalar(value.dtype, _opaque(ctx, value.dtype))
        elif type(value) is Items:
            items = [item if type(item) is Items else self._completed(ctx, item) for item in value.items]
            return Items(tuple(items), value.is_list)
        return value

    def _without_rule(self, node: Node, operands: Values) -> Outcome:
        reason = f"there is no rule for {node.op.name}"
        declared = [self._model.declared.get(name) if self._stored_shapes_apply else None for name in node.outputs]
        results = tuple([UNKNOWN if each is None else self._stored(node, each) for each in declared])
        return Outcome(operands, results, gap=Gap("stored" if any(declared) else "no rule", reason))

    def _stored(self, node: Node, declared: Declared) -> Value:
        if declared.items is not None:
            return Items(tuple([self._stored(node, item) for item in declared.items]), declared.kind == "list")
        if declared.kind != "tensor":
            return Scalar(declared.dtype) if declared.kind == "scalar" else UNKNOWN
        if declared.shape is None or len(declared.shape) > MAX_RANK or not is_possible(declared.shape):
            return Tensor(declared.dtype, None)
        dims = tuple([size if isinstance(size, int) else self._fresh.make(node) for size in declared.shape])
        return Tensor(declared.dtype, dims, None, declared.layout)


def _opaque(ctx: Context, dtype: DType) -> Element:
    if dtype.is_bool:
        return eq(ctx.data_size(at_most=1), 1)
    return ctx.data_size(at_least=None if dtype.is_signed else 0)


def stopped(ctx: Context, operands: Values, error: Exception) -> Outcome:
    """The outcome of a rule that raised. What it required until then still holds."""
    if isinstance(error, Rejected):
        return Outcome(operands, (NEVER,) * ctx.outputs, tuple(ctx.needs))
    if isinstance(error, Undecided | TooComplex):
        gap = Gap("undecided", str(error))
    elif isinstance(error, ModelFileError):
        gap = Gap("fault", str(error).removesuffix("."))
    elif isinstance(error, MemoryError):
        raise error
    else:
        gap = Gap("fault", f"its rule does not fit these operands ({type(error).__name__}: {error})")
    return Outcome(operands, (UNKNOWN,) * ctx.outputs, tuple(ctx.needs), gap=gap)


def rerun(model: Model, node: Node, operands: Values) -> Outcome:
    """What the node would give for other operands. A node that calls a function gives unknown results."""
    begun = Outcomes(model, FreshSymbols(model, (), {}, {node: 0}), stored_shapes_apply=False).begin(node, operands, ())
    return begun if isinstance(begun, Outcome) else Outcome(operands, (UNKNOWN,) * len(node.outputs))
