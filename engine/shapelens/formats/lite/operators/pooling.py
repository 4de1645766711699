from shapelens.formats.lite.operators import TABLE
from shapelens.rules import gradients
from shapelens.rules.nn import pooling, resize
from shapelens.rules.sources import Attr, Inputs

bind = TABLE.binder("pooling")

bind(
    "MaxPoolFusion AvgPoolFusion",
    pooling.pool_plane,
    kernel=Attr("kernel_size", default=()),
    strides=Attr("strides", default=()),
    pads=Attr("pad", default=()),
    same=Attr("pad_mode").via(lambda mode: mode == "SAME"),
    ceil=Attr("round_mode").via(lambda mode: mode == "CEIL"),
    whole=Attr("global"),
)
bind("MaxPoolGrad AvgPoolGrad", gradients.alike, operands=Inputs(), each=1, pick=(0,))
bind("Resize", resize.resize_rounding, height=Attr("new_height"), width=Attr("new_width"))
bind("ResizeGrad", resize.resize_gradient)
