from functools import partial
from typing import Any

from shapelens.formats.mindir.operators import TABLE
from shapelens.formats.mindir.operators.layer_arguments import channels_last
from shapelens.rules import elementwise, gradients
from shapelens.rules.nn import dropout, normalisation
from shapelens.rules.sources import Input, Inputs, dtype_of_input
from shapelens.types import INT8

bind = TABLE.binder("normalisation")
gradient = partial(bind, operands=Inputs(), each=normalisation.FLOPS)

STATISTICS = Inputs(1, 5)
bind(
    "BatchNorm SyncBatchNorm FusedBatchNorm",
    normalisation.batch_norm,
    parameters=STATISTICS,
    channels_last=channels_last(8),
)
bind("BatchNormExt", normalisation.batch_norm, parameters=STATISTICS, pick=(0, 1, 2))
bind("BatchNormElemt", normalisation.batch_norm, parameters=STATISTICS, pick=(0,))
bind("BNTrainingUpdate", normalisation.batch_norm, parameters=Inputs(1, 7), channels_last=channels_last())
bind("BNTrainingReduce", normalisation.channel_statistics, channels_last=channels_last())
bind("BatchNormStats BatchNormGatherStatsWithCounts", normalisation.channel_statistics)
gradient(
    "BatchNormGrad SyncBatchNormGrad InstanceNormGrad InstanceNormV2Grad", gradients.alike, equal=(0, 1), pick=(1, 2, 2)
)
gradient("BatchNormGradGrad", gradients.alike, pick=(0, 1, 2))
gradient("BatchNormElemtGrad BNTrainingReduceGrad", gradients.alike, pick=(0,))
gradient("BNTrainingUpdateGrad", gradients.alike, pick=(2, 3))
bind("BatchNormGradExt", gradients.to_channels, pick=(0, 1, 2))
bind("BatchNormReduceGrad", gradients.to_channels, pick=(1, 2, 3, 4))

bind("InstanceNorm", normalisation.instance_norm, parameters=STATISTICS)
gradient("InstanceNormV2", gradients.alike, pick=(0, 3, 4))
bind("GroupNorm", normalisation.group_norm, parameters=Inputs(2, 4))
gradient("GroupNormGrad", gradients.alike, pick=(1, 4, 4))

LAYER: dict[str, Any] = {
    "parameters": Inputs(1, 3),
    "axis": Input(3, "begin_norm_axis", default=1),
    "parameter_axis": Input(4, "begin_params_axis", default=1),
}
bind("LayerNorm", normalisation.layer_norm, **LAYER)
bind("LayerNormV3", normalisation.layer_norm, dtype=dtype_of_input(1), **LAYER)
bind("LayerNormExt", normalisation.layer_norm_last, parameters=Inputs(2, 4))
gradient("LayerNormGrad LayerNormGradV3", gradients.alike, pick=(0, 4, 4))
gradient("LayerNormGradExt", gradients.alike, pick=(1, 5, 6))
gradient("LayerNormGradGrad", gradients.alike, equal=(0, 1, 5), pick=(0, 1, 4))
bind("AddLayerNormV2", normalisation.add_and_norm, pick=(0, 1, 1, 2))
bind("AddLayerNormGrad", normalisation.scale_gradient, scale=Input(5), pick=(0, 1, 1))

bind("RmsNorm", normalisation.rms_norm)
bind("RmsNormQuant", normalisation.rms_norm, dtype=INT8, pick=(0,))
bind("RmsNormGrad", normalisation.scale_gradient, scale=Input(3))
bind("AddRmsNorm", normalisation.add_and_norm, pick=(0, 1, 2))
bind("AddRmsNormQuantV2", normalisation.add_and_norm, dtype=INT8, pick=(0, 0, 2))
bind("AddRmsNormDynamicQuant", normalisation.add_and_norm, dtype=INT8, pick=(0, 0, 2, 3, 3))

bind("L2Normalize", normalisation.normalise)
bind("LRN", normalisation.normalise, rank=4)
gradient("L2NormalizeGrad LRNGrad", gradients.alike, equal=(0, 1, 2), pick=(0,))

bind = TABLE.binder("activation")
bind("Dropout", dropout.dropout, mask_dtype=None)
bind("Dropout2D Dropout3D", dropout.dropout)
bind("DropoutExt", dropout.dropout_packed)
bind("DropoutGenMask DropoutGenMaskExt", dropout.dropout_bits)
bind("DropoutDoMask DropoutDoMaskExt DropoutGrad DropoutGradExt Dropout2dExt FuncDropoutExt", elementwise.unary)
