"""Where rows of several formats find an argument that is not simply an input or an attribute."""

from __future__ import annotations

from shapelens.ir.values import Tensor, Undecided
from shapelens.rules.sources import Computed, Input, Operands, Source
from shapelens.types import DType


def dtype_of_input(index: int) -> Source:
    def find(node: Operands) -> DType:
        found = Input(index).find(node)
        if not isinstance(found, Tensor) or found.dtype is None:
            raise Undecided("a dtype is unknown")
        return found.dtype

    return Computed(find)


def attributes(*names: str, default: object = None) -> Source:
    """Several attributes as one tuple."""
    return Computed(lambda node: tuple([node.op.attributes.get(name, default) for name in names]))
