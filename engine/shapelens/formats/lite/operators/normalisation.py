from shapelens.formats.lite.operators import TABLE
from shapelens.rules import elementwise, gradients
from shapelens.rules.nn import dropout, normalisation
from shapelens.rules.sources import Attr, Inputs

bind = TABLE.binder("normalisation")

bind("BatchNorm FusedBatchNorm", normalisation.batch_norm, parameters=Inputs(1, 3), channels_last=True)
bind("InstanceNorm GroupNormFusion LRN LpNormalization L2NormalizeFusion", normalisation.normalise)
bind(
    "LayerNormFusion",
    normalisation.layer_norm_flat,
    parameters=Inputs(1, 3),
    axis=Attr("begin_norm_axis"),
    parameter_axis=Attr("begin_params_axis"),
)
bind("BatchNormGrad", gradients.alike, operands=Inputs(), each=normalisation.FLOPS, pick=(1, 2, 2))
bind("LayerNormGrad", gradients.alike, operands=Inputs(), each=normalisation.FLOPS, pick=(0, 4, 4))

bind = TABLE.binder("activation")
bind("Dropout", dropout.dropout, mask_dtype=None)
bind("DropoutGrad", elementwise.unary)
