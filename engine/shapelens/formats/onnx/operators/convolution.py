from typing import Any

from shapelens.formats.onnx.operators import TABLE
from shapelens.formats.onnx.operators.layer_arguments import WINDOW, paired
from shapelens.rules.nn import convolution
from shapelens.rules.sources import Attr, Input, dtype_of_input
from shapelens.types import INT32

bind = TABLE.binder("convolution")

FILTERS: dict[str, Any] = {**WINDOW, "groups": Attr("group")}
bind("Conv com.microsoft:FusedConv", convolution.convolve, bias=Input(2), **FILTERS)
bind("com.microsoft:NhwcConv", convolution.convolve, bias=Input(2), channels_last=True, kernel_last=True, **FILTERS)
bind("com.microsoft:NhwcFusedConv", convolution.convolve, bias=Input(2), channels_last=True, **FILTERS)
bind("ConvInteger", convolution.convolve, mixed=True, dtype=INT32, **FILTERS)
bind(
    "QLinearConv com.microsoft:QLinearConv",
    convolution.convolve,
    weight=Input(3),
    bias=Input(8),
    channels_last=Attr("channels_last"),
    mixed=True,
    dtype=dtype_of_input(7),
    **FILTERS,
)

TRANSPOSED: dict[str, Any] = {
    **FILTERS,
    "output_padding": Attr("output_padding"),
    "output_sizes": Attr("output_shape"),
    "same_crops_only": True,
}
bind("ConvTranspose", convolution.convolve_transposed, bias=Input(2), **TRANSPOSED)
PADS_AS_INPUT: dict[str, Any] = {**TRANSPOSED, "pads": Input(2).via(paired)}
bind("com.microsoft:ConvTransposeWithDynamicPads", convolution.convolve_transposed, bias=Input(3), **PADS_AS_INPUT)
bind(
    "DeformConv",
    convolution.convolve_deformed,
    bias=Input(3),
    strides=WINDOW["strides"],
    pads=WINDOW["pads"],
    dilations=WINDOW["dilations"],
    groups=Attr("group"),
    offset_groups=Attr("offset_group"),
)
