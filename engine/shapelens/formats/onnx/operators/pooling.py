from typing import Any

from shapelens.formats.onnx.operators import TABLE
from shapelens.formats.onnx.operators.layer_arguments import WINDOW
from shapelens.rules.nn import pooling, resize
from shapelens.rules.sources import Attr, Input

bind = TABLE.binder("pooling")

POOL: dict[str, Any] = {**WINDOW, "kernel": Attr("kernel_shape"), "ceil": Attr("ceil_mode")}
bind(
    "AveragePool LpPool com.microsoft:QLinearAveragePool com.microsoft:MaxpoolWithMask",
    pooling.pool_leniently,
    channels_last=Attr("channels_last"),
    **POOL,
)
bind("MaxPool", pooling.pool_leniently, pads_undilated=True, **POOL)
bind("com.microsoft:NhwcMaxPool", pooling.pool_leniently, channels_last=True, **POOL)
bind(
    "GlobalAveragePool GlobalMaxPool GlobalLpPool com.microsoft:QLinearGlobalAveragePool",
    pooling.pool_whole,
    channels_last=Attr("channels_last"),
)
bind(
    "MaxUnpool",
    pooling.unpool,
    kernel=Attr("kernel_shape"),
    strides=Attr("strides", default=1),
    pads=WINDOW["pads"],
    shape=Input(2),
)

bind("Upsample Resize", resize.resize, scales=Input(1, "scales"))
bind(
    "Resize",
    resize.resize,
    since=11,
    scales=Input(2),
    sizes=Input(3),
    axes=Attr("axes"),
    interpolates=Attr("mode").via(lambda mode: mode != "nearest"),
    policy=Attr("keep_aspect_ratio_policy"),
)
bind("GridSample com.microsoft:GridSample", resize.sample_grid)
bind("AffineGrid", resize.affine_grid)
