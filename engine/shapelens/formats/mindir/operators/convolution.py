from typing import Any

from shapelens.formats.mindir.operators import TABLE
from shapelens.formats.mindir.operators.layer_arguments import VALID_PADDING, channels_last, same_padding
from shapelens.rules import gradients
from shapelens.rules.nn import convolution
from shapelens.rules.sources import Attr, Input, Inputs

bind = TABLE.binder("convolution")

WINDOW: dict[str, Any] = {
    "strides": Attr("strides", "stride"),
    "pads": Attr("pad", default=0),
    "dilations": Attr("dilations", "dilation"),
    "same": same_padding(),
}
FILTERS: dict[str, Any] = {
    **WINDOW,
    "groups": Attr("group"),
    "channels_last": channels_last(),
    "kernel_last": channels_last(),
}
bind("Conv2D Conv3D", convolution.convolve, bias=Input(2), **FILTERS)
bind("Conv2DTranspose Conv2DBackpropInput", convolution.convolve_to_shape, **FILTERS)
bind("Conv3DBackpropInput", convolution.convolve_to_shape, x=Input(1), weight=Input(0), **FILTERS)
bind(
    "Conv3DTranspose",
    convolution.convolve_transposed,
    bias=Input(2),
    output_padding=Attr("output_padding"),
    fills_strides=VALID_PADDING,
    **FILTERS,
)
bind("Conv2DBackpropFilter", convolution.weight_gradient, shape=Input(2, "filter_sizes"), channels_last=channels_last())
bind("Conv3DBackpropFilter", convolution.weight_gradient, gradient=Input(1), shape=Input(2, "filter_size"))
bind("DepthwiseConv2dNative", convolution.convolve_depthwise, multiplier=Attr("channel_multiplier"), **WINDOW)
bind("DepthwiseConv2dNativeBackpropFilter", convolution.weight_gradient, gradient=Input(2), shape=Input(1))
bind("DepthwiseConv2dNativeBackpropInput", convolution.input_gradient, gradient=Input(2), shape=Input(0))

MINT: dict[str, Any] = {
    "bias": Input(2),
    "strides": Input(3),
    "groups": Input(6),
    "unbatched": True,
}
bind("Conv1DExt Conv2DExt Conv3DExt", convolution.convolve, pads=Input(4), dilations=Input(5), **MINT)
bind(
    "Conv1DPadding Conv2DPadding Conv3DPadding", convolution.convolve, same=same_padding(4), dilations=Input(5), **MINT
)
bind(
    "ConvTranspose2D",
    convolution.convolve_transposed,
    pads=Input(4),
    output_padding=Input(5),
    dilations=Input(7),
    **MINT,
)
bind("Convolution", convolution.convolve_either_way)
bind("ConvolutionStr", convolution.convolve_either_way, pads=(), same=same_padding(4))
bind("ConvolutionGrad ConvolutionStrGrad", convolution.all_gradients, transposed=Input(7))

bind(
    "DeformableOffsets",
    convolution.gather_deformed,
    kernel=Attr("ksize"),
    strides=Attr("strides"),
    pads=Attr("pads"),
    dilations=Attr("dilations"),
    groups=Attr("deformable_groups"),
)
bind("DeformableOffsetsGrad", gradients.alike, operands=Inputs(), pick=(1, 2))
bind(
    "Dilation2D",
    convolution.dilate,
    strides=Attr("stride"),
    dilations=Attr("dilation"),
    same=same_padding(),
    channels_last=channels_last(),
)
bind("Dilation2DBackpropInput", gradients.alike, operands=Inputs(), pick=(0,))
bind("Dilation2DBackpropFilter", gradients.alike, operands=Inputs(), pick=(1,))
