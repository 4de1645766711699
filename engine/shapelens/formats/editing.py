"""What a transform needs to know of a format in order to add nodes to a model."""

from __future__ import annotations

import struct
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from importlib import import_module
from itertools import count
from typing import ClassVar

from shapelens.errors import RequestError
from shapelens.ir.constants import data_of
from shapelens.ir.data import TensorData
from shapelens.ir.graph import Attribute, Function, Model, Node, Operator
from shapelens.ir.values import Scalar, Tensor, Value

ONLY_SIZES = "Only the sizes of a MindSpore Lite model can be changed; edit its source model and convert that again."


def editor_for(model: Model) -> Editor:
    if not model.operators.takes_new_nodes:
        raise RequestError(ONLY_SIZES)
    editor: Editor = import_module(f"shapelens.formats.{model.format}.edits").EDITOR(model)
    return editor


class Editor(ABC):
    """Methods that give a name have put the nodes that compute it in `added`. A size is a name too."""

    identity: ClassVar[str | None] = None
    """The operator that passes a value on, where outputs must keep their names."""
    make_tuple: ClassVar[str | None] = None
    """The operator that packs several outputs, where a function has only one."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.added: list[Node] = []
        self._numbers = count(1)

    @property
    @abstractmethod
    def version(self) -> int:
        """The `Operator.version` of new nodes."""

    @abstractmethod
    def attribute_for(self, value: Value) -> Attribute:
        """The `value` of a constant node that gives this, or None if it is not fully known or cannot be one."""

    @abstractmethod
    def size_of(self, tensor: str, axis: int) -> str: ...

    @abstractmethod
    def number(self, value: int) -> str: ...

    @abstractmethod
    def arithmetic(self, sign: str, left: str, right: str) -> str:
        """`sign` is one of `+ - * // %`, and sizes are never negative."""

    @abstractmethod
    def sizes(self, items: Sequence[str | int]) -> str:
        """A shape, as an operator takes it."""

    @abstractmethod
    def fraction(self, top: str | int, bottom: str | int, like: Tensor | Scalar) -> str:
        """One size over another, as a single number of the kind and dtype of `like`."""

    def column_up_to(self, size: str) -> str:
        """The int64 numbers below the size, in the shape [size, 1]. A `LookupError` where no operator gives them."""
        raise LookupError(size)

    def as_size(self, item: str | int) -> str:
        return self.number(item) if isinstance(item, int) else item

    def may_inline(self, function: Function) -> bool:
        return True

    def node(self, op: str, inputs: Sequence[str], output: str, scope: str = "", **attributes: Attribute) -> Node:
        return Node(output, Operator(op, attributes, version=self.version), tuple(inputs), (output,), scope)

    def add(self, op: str, *inputs: str, **attributes: Attribute) -> str:
        name = self.new_name(op)
        self.added.append(self.node(op, inputs, name, **attributes))
        return name

    def new_name(self, hint: str) -> str:
        return next(name for number in self._numbers if (name := f"{hint}_{number}") not in self._taken)

    def take_added(self) -> list[Node]:
        added, self.added = self.added, []
        return added

    @cached_property
    def _taken(self) -> set[str]:
        model = self.model
        inputs = (name for function in model.functions.values() for name in function.inputs)
        produced = (name for node in model.nodes() for name in (node.name, *node.outputs))
        return {*model.functions, *model.weights, *inputs, *produced}


def known_tensor(value: Value) -> TensorData | None:
    if not isinstance(value, Tensor) or value.dtype is None or value.dims is None or value.elements is None:
        return None
    shape = tuple(size for size in value.dims if isinstance(size, int))
    if len(shape) < value.rank or not all(isinstance(each, int | float) for each in value.elements):
        return None
    try:
        return data_of(value.dtype, shape, value.elements)
    except (KeyError, OverflowError, struct.error):
        # The dtype has no plain packing, or a number does not fit it, so the runtime is left to compute it.
        return None
