from shapelens.formats.onnx.operators import TABLE
from shapelens.formats.onnx.operators.layer_arguments import WINDOW
from shapelens.rules.nn import detection, patches
from shapelens.rules.sources import Attr, Input, attributes

bind = TABLE.binder("pooling")

bind("RoiAlign", detection.pool_regions, sizes=attributes("output_height", "output_width", default=1), owners=Input(2))
bind("MaxRoiPool", detection.pool_regions, sizes=Attr("pooled_shape"))
bind("com.microsoft:CropAndResize", detection.pool_regions, sizes=Input(3), owners=Input(2))
bind("EfficientNMS_TRT TRT:EfficientNMS_TRT", detection.suppress_to, most=Attr("max_output_boxes"))
bind("NonMaxSuppression", detection.suppress_by_class, most=Input(2))
bind(
    "ImageDecoder",
    detection.decode_image,
    channels=Attr("pixel_format", default="RGB").via(lambda kind: 1 if kind == "Grayscale" else 3),
)

bind = TABLE.binder("layout")
bind("Col2Im", patches.fold, dilations=WINDOW["dilations"], pads=WINDOW["pads"], strides=WINDOW["strides"])
bind(
    "com.microsoft:UnfoldTensor",
    patches.windows_along,
    axis=Attr("dim", default=-1),
    size=Attr("size"),
    step=Attr("step", default=1),
)
