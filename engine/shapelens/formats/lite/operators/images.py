from shapelens.formats.lite.operators import TABLE
from shapelens.rules.nn import detection
from shapelens.rules.sources import Attr, Input, attributes
from shapelens.types import INT32

bind = TABLE.binder("pooling")

bind("ROIPooling", detection.pool_regions, sizes=attributes("pooled_h", "pooled_w"), channels_last=True)
bind("CropAndResize", detection.pool_regions, sizes=Input(3), owners=Input(2), channels_last=True)
bind("Crop", detection.crop_like)
bind("NonMaxSuppression", detection.suppress_by_class, most=Input(2), dtype=INT32)
bind(
    "DetectionPostProcess",
    detection.decode_detections,
    most=Attr("max_detections"),
    classes=Attr("max_classes_per_detection"),
)
bind(
    "PriorBox",
    detection.prior_boxes,
    least_sizes=Attr("min_sizes"),
    most_sizes=Attr("max_sizes"),
    ratios=Attr("aspect_ratios"),
    flip=Attr("flip"),
)
