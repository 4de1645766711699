from typing import Any

from shapelens.formats.mindir.operators import TABLE
from shapelens.formats.mindir.operators.layer_arguments import (
    VALID_PADDING,
    channels_last,
    dtype_argument,
    last,
    same_padding,
    spatial,
)
from shapelens.ir.constants import lift
from shapelens.ir.values import Undecided
from shapelens.rules import gradients
from shapelens.rules.nn import pooling
from shapelens.rules.sources import Attr, Computed, Input, Inputs, Operands
from shapelens.types import INT32, INT64


def _refuse_channels_last(is_last: bool) -> bool:
    if is_last:
        raise Undecided("MindSpore's compiler and its documentation disagree about this layout")
    return False


def _overhang(node: Operands) -> tuple[int, int] | None:
    """In the valid mode MindSpore rounds a negative count up to 1, and the kernel of 2.10 takes more of those."""
    return (2, int(node.op.version < 210)) if VALID_PADDING.find(node) == lift(True) else None


bind = TABLE.binder("pooling")

PLANE: dict[str, Any] = {
    "kernel": Input(1, "kernel_size", "ksize"),
    "strides": Input(2, "strides"),
    "same": same_padding(3),
    "channels_last": channels_last(4),
    "pick": (0,),
}
bind("AvgPool", pooling.pool, **PLANE)
AS_THE_IMAGE: dict[str, Any] = PLANE | {"kernel": spatial("kernel_size", 2), "strides": spatial("strides", 2)}
bind("MaxPoolV1 AvgPoolV1", pooling.pool, **AS_THE_IMAGE)
bind("MaxPool", pooling.pool, overhang=Computed(_overhang), **PLANE)
bind(
    "MaxPoolWithArgmax",
    pooling.pool,
    kernel=Attr("kernel_size", "ksize").via(lambda sizes: sizes[1:3]),
    strides=Attr("strides").via(lambda sizes: sizes[1:3]),
    same=same_padding(),
    channels_last=channels_last().via(_refuse_channels_last),
    index_dtype=INT32,
)
VOLUME: dict[str, Any] = {
    "axes": 3,
    "kernel": Attr("kernel_size"),
    "strides": Attr("strides"),
    "pads": Attr("pad", "pad_list"),
    "same": same_padding(),
    "ceil": Attr("ceil_mode"),
    "pick": (0,),
}
bind("AvgPool3D", pooling.pool, **VOLUME)
bind("MaxPool3D", pooling.pool, overhang=Computed(_overhang), **VOLUME)
DILATED: dict[str, Any] = {
    "kernel": Attr("kernel_size", "ksize"),
    "strides": Attr("strides"),
    "dilations": Attr("dilation"),
    "ceil": Attr("ceil_mode"),
    # This attribute has a numbering of its own.
    "index_dtype": Attr("argmax_type").via(lambda kind: INT32 if kind in (3, "int32", INT32) else INT64),
}
bind("MaxPoolWithArgmaxV2", pooling.pool, pads=last(Attr("pads"), 2), **DILATED)
bind("MaxPool3DWithArgmax", pooling.pool, axes=3, pads=last(Attr("pads"), 3), **DILATED)

MINT: dict[str, Any] = {"strides": Input(2), "pads": Input(3), "unbatched": True}
bind(
    "MaxPoolWithIndices", pooling.pool, dilations=Input(4), ceil=Input(5), index_dtype=dtype_argument(Input(6)), **MINT
)
bind("FuncMaxPool2D", pooling.pool, dilations=Input(4), ceil=Input(5), **MINT)
bind("MaxPoolWithMask", pooling.pool_with_mask)
bind("AvgPool1D", pooling.pool, axes=1, ceil=Input(4), pick=(0,), **MINT)
bind("AvgPool2D", pooling.pool, ceil=Input(4), pick=(0,), **MINT)
bind("AvgPool3DExt", pooling.pool, axes=3, ceil=Input(4), pick=(0,), **MINT)

SIZES = Input(1, "output_size")
bind("AdaptiveAvgPool1D", pooling.pool_to, axes=1, pick=(0,))
bind("AdaptiveAvgPool2D AdaptiveAvgPool2DExt", pooling.pool_to, sizes=SIZES, pick=(0,))
bind("AdaptiveAvgPool3D AdaptiveAvgPool3DExt", pooling.pool_to, sizes=SIZES, axes=3, pick=(0,))
bind("AdaptiveMaxPool1D", pooling.pool_to, axes=1)
bind("AdaptiveMaxPool2D", pooling.pool_to, sizes=SIZES)
bind("AdaptiveMaxPool3D", pooling.pool_to, axes=3, index_dtype=INT32)

FIXED: dict[str, Any] = {"kernel": Attr("ksize"), "sizes": Attr("output_shape"), "channels_last": channels_last()}
bind("FractionalMaxPool FractionalAvgPool", pooling.pool_by_ratio, ratios=Attr("pooling_ratio"))
bind("FractionalMaxPoolWithFixedKsize", pooling.pool_randomly_to, axes=2, **FIXED)
bind("FractionalMaxPool3DWithFixedKsize", pooling.pool_randomly_to, axes=3, **FIXED)

for axes in (2, 3):
    bind(
        f"MaxUnpool{axes}D",
        pooling.unpool,
        axes=axes,
        kernel=spatial("ksize", axes),
        strides=spatial("strides", axes),
        pads=spatial("pads", axes),
        shape=Attr("output_shape"),
        channels_last=channels_last(),
    )
bind("MaxUnpool2DExt", pooling.unpool, axes=2, strides=Input(3), pads=Input(4), shape=Input(5))

LIKE_FIRST: dict[str, Any] = {"operands": Inputs(), "each": 1, "pick": (0,)}
bind(
    "MaxPoolGrad MaxPoolGradV1 MaxPool3DGrad AvgPoolGrad FractionalMaxPoolGrad",
    gradients.alike,
    equal=(1, 2),
    **LIKE_FIRST,
)
bind("MaxUnpool2DGrad MaxUnpool3DGrad", gradients.alike, equal=(0, 2), **LIKE_FIRST)
bind(
    "MaxPoolGradWithArgmax MaxPoolGradWithArgmaxV2 MaxPool3DGradWithArgmax MaxPoolGradWithIndices MaxPoolGradWithMask",
    gradients.alike,
    **LIKE_FIRST,
)
bind(
    "FractionalMaxPoolGradWithFixedKsize FractionalMaxPool3DGradWithFixedKsize",
    gradients.to_input,
    gradient=Input(1),
    x=Input(0),
)
bind(
    """AvgPool2DGrad AvgPool3DGradExt AdaptiveAvgPool2DGradExt AdaptiveAvgPool3DGradExt AdaptiveMaxPool2DGrad
    AdaptiveMaxPool3DGrad""",
    gradients.to_input,
)
bind("MaxPoolGradGrad MaxPool3DGradGrad", gradients.to_input, x=Input(1))
bind("MaxPoolGradGradWithArgmax", gradients.to_input, x=Input(2))
bind("AdaptiveAvgPool2DGrad AdaptiveAvgPool3DGrad", gradients.to_shape)
bind("AvgPool3DGrad", gradients.of_image, gradient=Input(1), shape=Input(0))
bind("AvgPoolGradV1 FractionalAvgPoolGrad", gradients.to_shape, gradient=Input(1), shape=Input(0))
