from shapelens.formats.lite.operators import TABLE
from shapelens.rules.nn import convolution
from shapelens.rules.sources import Attr, Computed, Input, Operands

bind = TABLE.binder("convolution")


def _transposed_pads(node: Operands) -> object:
    return node.op.attributes.get("pad_list") if node.op.attributes["pad_mode"] == "PAD" else None


def _transposed_dilations(node: Operands) -> object:
    """The runtime's sizes under VALID take no account of them."""
    return None if node.op.attributes["pad_mode"] == "VALID" else node.op.attributes.get("dilation")


FILTERS = {
    "bias": Input(2),
    "strides": Attr("stride"),
    "groups": Attr("group"),
    "same": Attr("pad_mode").via(lambda mode: mode == "SAME"),
    "channels_last": True,
    "kernel_last": True,
    "mixed": True,
}
bind("Conv2DFusion AdderFusion", convolution.convolve, pads=Attr("pad_list"), dilations=Attr("dilation"), **FILTERS)
bind(
    "Conv2dTransposeFusion",
    convolution.convolve_transposed,
    pads=Computed(_transposed_pads),
    dilations=Computed(_transposed_dilations),
    output_padding=Attr("output_paddings"),
    **FILTERS,
)


def _to_channels_last(shape: tuple[int, ...]) -> tuple[int, ...]:
    return (shape[0], *shape[2:], shape[1])


# The shape that these are given is still MindSpore's, with the channels second.
SHAPE = Input(2).via(_to_channels_last)
bind("Conv2DBackpropInputFusion", convolution.input_gradient, shape=SHAPE, channels_last=True)
bind("Conv2DBackpropFilterFusion DeConv2DGradFilter", convolution.weight_gradient, shape=SHAPE, channels_last=True)
