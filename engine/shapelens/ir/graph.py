"""Models as functions of nodes in A-normal form.

Values, weights and functions share one namespace for the whole model, and a reader makes names unique where its
format does not. A function's name used as an input is a function value, so control flow needs no special node:
a call's first input is what it calls, and an operator with bodies takes them as inputs.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from shapelens.ir.data import Quantisation, Weight
from shapelens.types import DType

if TYPE_CHECKING:
    from shapelens.rules.table import OperatorTable

Attribute: TypeAlias = Any
"""None, bool, int (int64), float (float32), str, bytes, a `Type`, `TensorData`, `Functor`, a `Monad`, a `Scalar`
(a number of any other width), or a tuple, list or dict of these."""

CALL = "Call"
CONSTANT = "Constant"
"""Readers give calls and constants these operator names; a constant's attribute is `value`."""

OMITTED = ""
"""The name of an optional input or output that a node leaves out."""

_ADDED_STEPS = re.compile(r"^Default(/|$)|(^|/)[^/]*-op\d+$|^\d+$")


@dataclass(slots=True, frozen=True)
class Functor:
    """A shape function that the file names but does not define."""

    name: str
    state: Attribute = None


class Operator:
    """An operator with its attributes. Readers share one among equal nodes, which is what lets analysis skip them."""

    __slots__ = ("_attributes", "domain", "name", "source", "version")

    def __init__(
        self,
        name: str,
        attributes: Mapping[str, Attribute] | Callable[[Any], Mapping[str, Attribute]] | None = None,
        *,
        domain: str = "",
        version: int = 0,
        source: object = None,
    ) -> None:
        """`attributes` may be a function that decodes them from `source` on first use."""
        self.name = name
        self.domain = domain
        self.version = version
        self.source = source
        self._attributes = {} if attributes is None else attributes

    @property
    def full_name(self) -> str:
        return f"{self.domain}:{self.name}" if self.domain else self.name

    @property
    def attributes(self) -> Mapping[str, Attribute]:
        if callable(self._attributes):
            self._attributes = self._attributes(self.source)
        return self._attributes

    def __repr__(self) -> str:
        return f"Operator({self.name!r})"


@dataclass(slots=True, eq=False)
class Node:
    name: str
    """As in the file, so it may be empty or repeated. `key` identifies the node."""
    op: Operator
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    scope: str = ""
    """The path that the file gives the node, with `/` between its steps."""
    source: object = field(default=None, repr=False)
    """What the format's writer needs to keep the fields that the IR does not model."""

    @property
    def key(self) -> str:
        return next(filter(None, self.outputs), self.name)

    @property
    def enclosing_scope(self) -> str:
        """The scope without the steps that some files add: a root called Default, and the node's own number."""
        return _ADDED_STEPS.sub("", self.scope)


@dataclass(slots=True, eq=False)
class Function:
    """Nodes in dependency order. They may read values of the functions that refer to this one."""

    name: str
    inputs: tuple[str, ...]
    nodes: list[Node]
    outputs: tuple[str, ...]
    source: object = field(default=None, repr=False)


@dataclass(slots=True, frozen=True)
class Declared:
    """What a file says about a value. A dimension is a number, the file's text for it, or None if it is free."""

    kind: Literal["tensor", "scalar", "tuple", "list", "optional", "monad", "none", "other"] = "tensor"
    dtype: DType | None = None
    shape: tuple[int | str | None, ...] | None = None
    items: tuple[Declared, ...] | None = None
    """The items of a tuple or list of known length."""
    element: Declared | None = None
    """Every item of a tuple or list of unknown length, or what an optional holds."""
    layout: str | None = None


@dataclass(slots=True, eq=False)
class Model:
    format: str
    operators: OperatorTable
    main: Function
    functions: dict[str, Function]
    """Every function by name, `main` included."""
    weights: dict[str, Weight] = field(default_factory=dict)
    declared: Mapping[str, Declared] = field(default_factory=dict)
    """The types of the inputs and the shapes stored for other values; readers decode them on first use."""
    label: Callable[[str], str] = str
    """The short name that people know a value, weight or function by."""
    quantisation: Mapping[str, Quantisation] = field(default_factory=dict)
    metadata: dict[str, str] = field(default_factory=dict)
    """For people: `producer`, `format_version` and whatever else the file says about itself."""
    opsets: dict[str, int] = field(default_factory=dict)
    files: tuple[Path, ...] = ()
    """The graph's file, then each data file that was found."""
    missing_files: tuple[str, ...] = ()
    """Data files that the model names and that are absent or too short, relative to the graph's folder."""
    source: object = field(default=None, repr=False)

    def nodes(self) -> Iterator[Node]:
        for function in self.functions.values():
            yield from function.nodes


def producers_of(nodes: Iterable[Node]) -> dict[str, Node]:
    """The node that makes each value, in the nodes' order."""
    return {name: node for node in nodes for name in node.outputs if name != OMITTED}
