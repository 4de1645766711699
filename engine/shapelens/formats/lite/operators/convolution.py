from typing import Any

from shapelens.formats.lite.operators import TABLE
from shapelens.ir.values import Tensor
from shapelens.rules.nn import convolution
from shapelens.rules.sources import Attr, Computed, Input, Operands
from shapelens.symbolic import Dim

bind = TABLE.binder("convolution")


def _transposed_pads(node: Operands) -> object:
    return node.op.attributes.get("pad_list") if node.op.attributes["pad_mode"] == "PAD" else None


def _transposed_dilations(node: Operands) -> object:
    """The runtime's sizes under VALID take no account of them."""
    return None if node.op.attributes["pad_mode"] == "VALID" else node.op.attributes.get("dilation")


def _transposed_groups(node: Operands) -> Dim | None:
    """The weight's last axis is all the channels, unless it is 1 and each channel is a group."""
    weight = node.inputs[1]
    shape = weight.shape if isinstance(weight, Tensor) else ()
    return shape[0] if shape[-1:] == (1,) and node.op.attributes["group"] in (0, shape[0]) else None


SAME = Attr("pad_mode").via(lambda mode: mode == "SAME")
FILTERS: dict[str, Any] = {
    "bias": Input(2),
    "strides": Attr("stride"),
    "channels_last": True,
    "kernel_last": True,
    "mixed": True,
}
FORWARD: dict[str, Any] = {**FILTERS, "pads": Attr("pad_list"), "dilations": Attr("dilation"), "groups": Attr("group")}
bind("Conv2DFusion", convolution.convolve, same=SAME, **FORWARD)
bind("AdderFusion", convolution.convolve, **FORWARD)
bind(
    "Conv2dTransposeFusion",
    convolution.convolve_transposed,
    same=SAME,
    pads=Computed(_transposed_pads),
    dilations=Computed(_transposed_dilations),
    groups=Computed(_transposed_groups),
    output_padding=Attr("output_paddings"),
    **FILTERS,
)


def _to_channels_last(shape: tuple[int, ...]) -> tuple[int, ...]:
    return (shape[0], *shape[2:], shape[1])


# The shape that these are given is still MindSpore's, with the channels second.
SHAPE = Input(2).via(_to_channels_last)
bind("Conv2DBackpropInputFusion", convolution.input_gradient, shape=SHAPE, channels_last=True)
bind("Conv2DBackpropFilterFusion DeConv2DGradFilter", convolution.weight_gradient, shape=SHAPE, channels_last=True)
