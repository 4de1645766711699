from typing import Any

from shapelens.formats.mindir.operators import TABLE
from shapelens.formats.mindir.operators.layer_arguments import channels_last
from shapelens.rules import gradients
from shapelens.rules.nn import resize
from shapelens.rules.sources import Input
from shapelens.types import FLOAT32

bind = TABLE.binder("pooling")

bind(
    """ResizeBilinear ResizeBilinearV2 ResizeBicubic ResizeNearestNeighbor ResizeNearestNeighborV2
    DynamicResizeNearestNeighbor ResizeNearestNeighborGrad ResizeNearestNeighborV2Grad""",
    resize.resize_image,
    sizes=Input(1, "size"),
    channels_last=channels_last(),
)
bind("ResizeLinear1D", resize.resize_image, sizes=Input(1), axes=1)
bind("ResizeArea ScaleAndTranslate", resize.resize_image, sizes=Input(1), channels_last=True, dtype=FLOAT32)
bind("ExtractGlimpse", resize.resize_image, sizes=Input(1), channels_last=True)
bind("ResizeV2 ResizeV2Grad", resize.resize_image, sizes=Input(3), scales=Input(2))

TARGET: dict[str, Any] = {"sizes": Input(1, "output_size"), "scales": Input(2, "scales")}
bind("UpsampleNearest1D UpsampleLinear1D", resize.resize_image, axes=1, **TARGET)
bind("UpsampleNearest2D UpsampleBilinear2D UpsampleBicubic2D", resize.resize_image, **TARGET)
bind("UpsampleNearest3D", resize.resize_image, axes=3, **TARGET)
bind("UpsampleTrilinear3D", resize.resize_image, axes=3, least=0, **TARGET)
bind(
    """UpsampleNearest1DGrad UpsampleLinear1DGrad UpsampleNearest2DGrad UpsampleBilinear2DGrad UpsampleBicubic2DGrad
    UpsampleNearest3DGrad UpsampleTrilinear3DGrad""",
    gradients.of_image,
    shape=Input(1, "input_size"),
    sizes=Input(2, "output_size"),
)
bind("ResizeBilinearGrad ResizeBicubicGrad", gradients.to_sizes)
bind("ResizeLinear1DGrad ScaleAndTranslateGrad", gradients.to_input)

bind("GridSampler2D", resize.sample_grid, axes=2)
bind("GridSampler3D", resize.sample_grid, axes=3)
bind("GridSampler2DGrad GridSampler3DGrad", resize.grid_gradients)
bind("AffineGrid", resize.affine_grid)
bind("AffineGridGrad", resize.affine_grid_gradient)
