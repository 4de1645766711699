"""A format's operator table: each row binds an operator's name, and where its arguments are, to a rule."""

from __future__ import annotations

import functools
import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import CodeType
from typing import Any, NamedTuple, Protocol, TypeAlias

from shapelens.errors import ModelFileError
from shapelens.ir.graph import CALL, CONSTANT, Node, Operator
from shapelens.ir.values import NEVER, NONE, UNKNOWN, Items, Monad, Undecided, Value
from shapelens.rules import control
from shapelens.rules.arguments import Converter, converter_for
from shapelens.rules.cases import in_case
from shapelens.rules.context import Context
from shapelens.rules.sources import Input, Operands, Source

Rule: TypeAlias = Callable[..., Any]
"""Takes a `Context` and its arguments, and gives a value, or a tuple of values for several outputs."""

PLUMBING = "plumbing"
CONTROL = "control"
"""The two families whose rules see monads. Other families say what kind of work an operator does."""

_LEAST_INPUTS: dict[Rule | None, int] = {
    **dict.fromkeys((control.identity, control.partial, control.gradient), 1),
    **dict.fromkeys((control.get_item, control.switch_layer), 2),
    **dict.fromkeys((control.switch, control.branch), 3),
}


class _Parameter(NamedTuple):
    name: str
    convert: Converter
    has_default: bool
    takes_none: bool


@functools.cache
def _parameters(rule: Rule) -> tuple[_Parameter, ...]:
    module = inspect.unwrap(rule).__globals__
    found = []
    for each in list(inspect.signature(rule).parameters.values())[1:]:
        annotation = eval(_compiled(each.annotation), module) if type(each.annotation) is str else each.annotation
        takes_none = type(None) in getattr(annotation, "__args__", ())
        found.append(_Parameter(each.name, converter_for(annotation), each.default is not each.empty, takes_none))
    return tuple(found)


@functools.cache
def _compiled(annotation: str) -> CodeType:
    """Rules share a few annotations, and compiling each anew would be a twentieth of a small model's time."""
    return compile(annotation, "annotation", "eval")


class Row(NamedTuple):
    rule: Rule
    family: str
    since: int
    arguments: Mapping[str, object]
    pick: tuple[int, ...] | None

    def apply(self, ctx: Context, op: Operator, inputs: Sequence[Value]) -> Any:
        if self.family not in (PLUMBING, CONTROL):
            inputs = [in_case(ctx, value) for value in inputs if type(value) is not Monad]
        node = Operands(op, inputs, ctx.outputs)
        arguments = {}
        for position, (name, convert, has_default, takes_none) in enumerate(_parameters(self.rule)):
            if name in self.arguments:
                source = self.arguments[name]
                if not isinstance(source, Source):
                    arguments[name] = source
                    continue
            elif has_default:
                continue
            else:
                source = Input(position)
            found = source.find(node)
            if found is None:
                if has_default:
                    continue
                if not takes_none and self.family not in (PLUMBING, CONTROL):
                    raise Undecided(f"the argument `{name}` is missing")
                found = NONE
            arguments[name] = convert(ctx, found)
        result = self.rule(ctx, **arguments)
        if self.pick is None:
            return result
        picked = tuple(result[index] if index < len(result) else UNKNOWN for index in self.pick)
        return picked[0] if len(picked) == 1 else picked


class Storage(NamedTuple):
    derived: tuple[int, ...]
    """The inputs that are worked out rather than learned, such as scales and rotary tables."""
    packed: int | None
    """The input whose bytes hold several numbers each, of the operator's `bits`."""


class Binder(Protocol):
    def __call__(
        self, names: str, rule: Rule, /, *, since: int = 0, pick: tuple[int, ...] | None = None, **arguments: object
    ) -> None:
        """Adds a row for each of `names`, which are separated by spaces and may be `domain:Name`.

        An argument is a `Source`, or a plain value that the rule gets as it is. A parameter that the row leaves out
        keeps its default, or without one is the input at its own position. The row holds from the version `since`
        until a later row's. `pick` chooses and orders the rule's results.
        """


class OperatorTable:
    """The rows in the modules of `package`, which are imported at the first look-up."""

    def __init__(
        self, package: str, *, packs_outputs: bool = False, checks_declared: bool = False, for_device: bool = False
    ) -> None:
        self._package = package
        self._loaded = False
        self._rows: dict[str, list[Row]] = {}
        self._found: dict[tuple[str, int], Row] = {}
        self._storage: dict[str, Storage] = {}
        self.packs_outputs = packs_outputs
        """Several results are one tuple, in a node's only output."""
        self.checks_declared = checks_declared
        """The runtime refuses inputs, and stored dtypes, that differ from what the file declares."""
        self.takes_empty = not for_device
        """The runtime lets an input have a size of 0."""
        self.takes_new_nodes = not for_device
        """A transform may add nodes. A converter's output is instead made again from its source."""

    def binder(self, family: str) -> Binder:
        def bind(
            names: str, rule: Rule, /, *, since: int = 0, pick: tuple[int, ...] | None = None, **arguments: object
        ) -> None:
            row = Row(rule, family, since, arguments, pick)
            self._found.clear()
            for name in names.split():
                self._rows.setdefault(name, []).append(row)

        return bind

    def stores(self, names: str, *, derived: tuple[int, ...], packed: int | None = None) -> None:
        self._storage.update(dict.fromkeys(names.split(), Storage(derived, packed)))

    def storage(self, op: Operator) -> Storage | None:
        self.load()
        return self._storage.get(op.full_name)

    def load(self) -> None:
        if not self._loaded:
            for module in pkgutil.iter_modules(importlib.import_module(self._package).__path__):
                importlib.import_module(f"{self._package}.{module.name}")
            self._loaded = True

    def find(self, op: Operator) -> Row | None:
        """The newest row that is not newer than the operator; among equals, the one bound last."""
        key = op.full_name, op.version
        if key in self._found:
            return self._found[key]
        self.load()
        best = None
        for row in self._rows.get(op.full_name, ()):
            if row.since <= op.version and (best is None or row.since >= best.since):
                best = row
        # Names that have no row come from files, and would pile up.
        if best is not None:
            self._found[key] = best
        return best

    def rule_of(self, op: Operator) -> Rule | None:
        """What an operator does with its inputs, whatever its format calls it. Nothing for a constant."""
        row = None if op.name == CONSTANT else self.find(op)
        return None if row is None else row.rule

    def require_inputs(self, nodes: Sequence[Node]) -> None:
        """Refuses plumbing and control nodes that lack inputs, so that what follows the wiring can count on them."""
        ops = {node.op for node in nodes}
        least = {op: count for op in ops if (count := op.name == CALL or _LEAST_INPUTS.get(self.rule_of(op)))}
        for node in nodes if least else ():
            if node.op in least and len(node.inputs) < least[node.op]:
                raise ModelFileError(
                    f'The {node.op.name} node "{node.name or node.key}" lacks an input, so the model cannot run; '
                    "export it again."
                )

    def family(self, op: Operator) -> str | None:
        row = self.find(op)
        return None if row is None else row.family

    def __iter__(self) -> Iterator[tuple[str, Row]]:
        self.load()
        return ((name, row) for name, rows in self._rows.items() for row in rows)

    def spread(self, result: Value | tuple[Value, ...], outputs: int) -> tuple[Value, ...]:
        """A rule's result as one value for each of the node's outputs."""
        if not isinstance(result, tuple):
            result = (result,)
        elif self.packs_outputs:
            result = (Items(result),)
        return fitted(result, outputs)


def fitted(results: tuple[Value, ...], outputs: int) -> tuple[Value, ...]:
    if len(results) == outputs:
        return results
    return (results + (NEVER if results and results[0] is NEVER else UNKNOWN,) * outputs)[:outputs]
