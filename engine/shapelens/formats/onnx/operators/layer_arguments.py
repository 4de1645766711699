"""Arguments that ONNX's convolutions and pools share."""

from shapelens.ir.values import Tensor, Undecided
from shapelens.rules.sources import Attr, Computed, Operands, Source
from shapelens.types import DType


def paired(pads: tuple[int, ...]) -> tuple[int, ...]:
    """ONNX lists every axis's first amount and then every second one."""
    half = len(pads) // 2
    return tuple([amount for pair in zip(pads[:half], pads[half:], strict=False) for amount in pair])


def dtype_of_input(index: int) -> Source:
    def find(node: Operands) -> DType | None:
        found = node.inputs[index] if index < len(node.inputs) else None
        if not isinstance(found, Tensor) or found.dtype is None:
            raise Undecided("a dtype is unknown")
        return found.dtype

    return Computed(find)


WINDOW = {
    "strides": Attr("strides"),
    "pads": Attr("pads").via(paired),
    "dilations": Attr("dilations"),
    "same": Attr("auto_pad").via(lambda mode: mode.startswith("SAME")),
}
