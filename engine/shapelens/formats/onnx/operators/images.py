from shapelens.formats.onnx.operators import TABLE
from shapelens.formats.onnx.operators.layer_arguments import WINDOW
from shapelens.rules.nn import detection, patches
from shapelens.rules.sources import Attr, Computed, Input

bind = TABLE.binder("pooling")

REGION = Computed(lambda node: tuple([node.op.attributes.get(f"output_{side}", 1) for side in ("height", "width")]))
bind("RoiAlign", detection.pool_regions, sizes=REGION, owners=Input(2))
bind("MaxRoiPool", detection.pool_regions, sizes=Attr("pooled_shape"))
bind("com.microsoft:CropAndResize", detection.pool_regions, sizes=Input(3), owners=Input(2))
bind("NonMaxSuppression", detection.suppress_by_class, most=Input(2))
bind(
    "ImageDecoder",
    detection.decode_image,
    channels=Attr("pixel_format", default="RGB").via(lambda kind: 1 if kind == "Grayscale" else 3),
)

bind = TABLE.binder("layout")
bind("Col2Im", patches.fold, dilations=WINDOW["dilations"], pads=WINDOW["pads"], strides=WINDOW["strides"])
