from typing import Any

from shapelens.formats.mindir.operators import TABLE
from shapelens.formats.mindir.operators.layer_arguments import dtype_argument, same_padding
from shapelens.rules import elementwise, gradients
from shapelens.rules.nn import detection, patches
from shapelens.rules.sources import Attr, Input, Inputs, attributes
from shapelens.types import FLOAT32

bind = TABLE.binder("pooling")

bind("ROIAlign", detection.pool_regions, sizes=attributes("pooled_height", "pooled_width"))
bind("ROIAlignGrad", gradients.to_shape, shape=Input(2, "xdiff_shape"))
bind("CropAndResize", detection.pool_regions, sizes=Input(3), owners=Input(2), channels_last=True, dtype=FLOAT32)
bind("CropAndResizeGradBoxes", gradients.alike, operands=Inputs(), pick=(2,))
bind("CropAndResizeGradImage", gradients.to_shape, shape=Input(3), dtype=dtype_argument(Attr("T")))
bind("PSROIPooling", detection.pool_regions_by_position, channels=Attr("output_dim"), size=Attr("group_size"))
bind("PSROIPoolingGrad", detection.position_pool_gradient, sizes=Attr("input_size"))

bind("IOU", detection.overlaps)
bind("RotatedIou", detection.rotated_overlaps)
bind("BoundingBoxEncode BoundingBoxDecode", detection.recode_boxes)
bind("CheckValid", detection.check_boxes)
bind("NMSWithMask", detection.suppress_with_mask)
bind("NonMaxSuppressionV3 NonMaxSuppressionWithOverlaps", detection.suppress)
bind(
    "CombinedNonMaxSuppression",
    detection.suppress_padded,
    scores=Input(1),
    per_class=Input(2),
    most=Input(3),
    pad_per_class=Attr("pad_per_class"),
)
bind("SampleDistortedBoundingBoxV2", detection.sample_box)
bind("RGBToHSV HSVToRGB AdjustHue AdjustSaturation", detection.recolour)
bind("AdjustContrastv2", elementwise.unary)

bind = TABLE.binder("layout")
bind(
    "ExtractImagePatches",
    patches.patches,
    kernel=Input(1, "ksizes"),
    strides=Input(2, "strides"),
    dilations=Input(3, "rates"),
    same=same_padding(4),
)
bind(
    "ExtractVolumePatches",
    patches.patches,
    axes=3,
    kernel=Attr("kernel_size"),
    strides=Attr("strides"),
    same=same_padding(),
)
COLUMNS: dict[str, Any] = {
    "kernel": Attr("ksizes", "kernel_size"),
    "dilations": Attr("dilations", "dilation"),
    "pads": Attr("pads", "padding"),
    "strides": Attr("strides", "stride"),
    "channels_apart": True,
}
bind("Im2Col", patches.unfold, truncates=True, **COLUMNS)
bind("Col2Im", patches.fold, **COLUMNS)
bind("Im2ColExt Col2ImGrad", patches.unfold)
bind("Col2ImExt", patches.fold, dilations=Input(3), pads=Input(4), strides=Input(5))
