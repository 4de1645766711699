from typing import Any

from shapelens.formats.onnx.dtypes import dtype_of
from shapelens.formats.onnx.operators import TABLE
from shapelens.rules.nn import dropout, normalisation
from shapelens.rules.sources import Attr, Input, Inputs

bind = TABLE.binder("normalisation")

bind("BatchNormalization", normalisation.batch_norm, parameters=Inputs(1, 5), since=9)
# Before opset 9 the parameters may have a value for each position too.
bind("BatchNormalization", normalisation.batch_norm, parameters=())
bind("InstanceNormalization", normalisation.instance_norm, parameters=Inputs(1, 3), pick=(0,))
GROUPS: dict[str, Any] = {"groups": Attr("num_groups"), "parameters": Inputs(1, 3)}
bind("GroupNormalization", normalisation.group_norm, per_group=True, pick=(0,), **GROUPS)
bind("GroupNormalization", normalisation.group_norm, since=21, pick=(0,), **GROUPS)
bind(
    "com.microsoft:GroupNorm com.microsoft:SkipGroupNorm",
    normalisation.group_norm,
    groups=Attr("groups"),
    parameters=Inputs(1, 3),
    channels_last=Attr("channels_last", default=1),
    pick=(0, 0),
)
bind("LRN LpNormalization MeanVarianceNormalization", normalisation.normalise)
bind(
    "com.microsoft:GatedRMSNorm com.microsoft:BranchwiseRMSNorm com.microsoft:QOrderedLayerNormalization",
    normalisation.normalise,
)

LAYER: dict[str, Any] = {"parameters": Inputs(1, 3), "axis": Attr("axis"), "dtype": Attr("stash_type").via(dtype_of)}
# onnxruntime's own LayerNormalization, which it uses before opset 17, is typed as its scale.
bind(
    "LayerNormalization SimplifiedLayerNormalization RMSNormalization",
    normalisation.layer_norm_broadcast,
    typed_as_scale=True,
    **LAYER,
)
bind("LayerNormalization", normalisation.layer_norm_broadcast, since=17, **LAYER)
bind("com.microsoft:SkipLayerNormalization com.microsoft:SkipSimplifiedLayerNormalization", normalisation.skip_and_norm)
EMBED: dict[str, Any] = {"positions": Input(3), "scale": Input(5), "mask": Input(7)}
bind("com.microsoft:EmbedLayerNormalization", normalisation.embed_and_norm, position_ids=Input(8), **EMBED)
bind("com.microsoft:QEmbedLayerNormalization", normalisation.embed_and_norm, **EMBED)

bind = TABLE.binder("activation")
bind("Dropout", dropout.dropout, mask_dtype=None)
bind("Dropout", dropout.dropout, since=10)
bind("com.microsoft:BiasDropout", dropout.dropout)
