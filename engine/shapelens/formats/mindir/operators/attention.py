from typing import Any

from shapelens.formats.mindir.operators import TABLE
from shapelens.formats.mindir.operators.layer_arguments import dtype_argument
from shapelens.rules import gradients
from shapelens.rules.nn import attention, experts, sparse_attention
from shapelens.rules.sources import Input, Inputs, Source
from shapelens.types import FLOAT32, INT8

_LAYOUTS = dict(enumerate(["BSH", "BNSD", "SBH", "BSND", "TND", "TH", "NSD", "SH", "BNSD_BSND"]))


def _layout(index: int) -> Source:
    return Input(index, "input_layout", default="BSH").via(lambda layout: _LAYOUTS.get(layout, layout))


bind = TABLE.binder("attention")
bind(
    "FlashAttentionScore",
    attention.flash_attention,
    heads=Input(10, "head_num"),
    layout=_layout(16),
    pick=(1, 1, 2, 0),
)
bind(
    "PromptFlashAttention",
    attention.inference_attention,
    heads=Input(12, "num_heads"),
    layout=_layout(16),
    result_scale=Input(10),
    pick=(0,),
)
bind(
    "IncreFlashAttention",
    attention.inference_attention,
    heads=Input(15, "num_heads"),
    layout=_layout(16),
    block_table=Input(13),
    result_scale=Input(9),
    pick=(0,),
)
bind(
    "FusedInferAttentionScore",
    attention.inference_attention,
    heads=Input(24),
    layout=_layout(28),
    block_table=Input(14),
    result_scale=Input(10),
    gives_sums=Input(34),
)
bind("PagedAttention", attention.paged_attention, heads=Input(10), value_size=Input(15))
bind("PagedAttentionMask", attention.paged_attention)
bind("SpeedFusionAttention", attention.flash_attention, layout=_layout(4), pick=(0, 1, 1, 3, 4, 4, 4))
bind("FlashAttentionScoreGrad", sparse_attention.attention_gradients, operands=Inputs(0, 3), bias=Input(4))
bind("SpeedFusionAttentionGrad", sparse_attention.attention_gradients, operands=Inputs(0, 3), bias=Input(6))
bind("Mla", attention.latent_attention)
bind("NsaCompress", sparse_attention.compress_keys, block=Input(2), stride=Input(3), ends=Input(4))
bind("NsaCompressGrad", gradients.alike, operands=Inputs(), pick=(1, 2))
bind("NsaCompressAttention", sparse_attention.attend_to_blocks, blocks=Input(8), pick=(0, 2, 1, 1))
bind("NsaSelectAttention", sparse_attention.attend_to_blocks, pick=(0, 1, 1))
bind("NsaSelectAttentionGrad", gradients.alike, operands=Inputs(), pick=(1, 2, 3))
bind("LightningIndexer", sparse_attention.choose_keys, count=Input(8), gives_scores=Input(12))
bind("LightningIndexerGrad", gradients.alike, operands=Inputs(), pick=(0, 1, 4))
bind("SparseFlashAttention", sparse_attention.attend_to_chosen, gives_sums=Input(17))
bind("MultiScaleDeformableAttn", sparse_attention.attend_deformed, places=Input(3))
bind("MultiScaleDeformableAttnGrad", gradients.alike, operands=Inputs(), pick=(0, 3, 4))
bind("RingAttentionUpdate", gradients.alike, operands=Inputs(), pick=(0, 1, 2))
bind("ReshapeAndCache KVCacheScatterUpdate KVCacheMgr", gradients.alike, operands=Inputs(), each=0, pick=(0,))
bind("RotaryPositionEmbedding", attention.rotate, cosines=Input(1))
bind("RotaryPositionEmbeddingGrad", gradients.alike, operands=Inputs(), pick=(0, 1, 2))
bind("ApplyRotaryPosEmb", attention.rotate_both)
bind("DynamicNTK", attention.rotary_tables, dtype=dtype_argument(Input(3)))

bind = TABLE.binder("matrix")
bind("FFN FFNExt", experts.feed_forward)
bind("GroupedMatmul", experts.multiply_groups, groups=Input(7), along=Input(9, "group_type"))
bind("GroupedMatmulV2", experts.multiply_groups, groups=Input(7), along=Input(9))
bind("GroupedMatmulV4", experts.multiply_groups, groups=Input(8), along=Input(13), dtype=dtype_argument(Input(16)))

bind = TABLE.binder("indexing")
bind("MoeGatingTopKSoftmax", experts.choose_experts, k=Input(2))
bind("FusedAddTopKDiv", experts.choose_experts, k=Input(5), dtype=FLOAT32, pick=(0, 1))
bind("GroupTopk", gradients.alike, operands=Inputs(), pick=(0,))
bind("MoeComputeExpertTokens", experts.count_tokens)
bind("TopKRouter TopPRouter", experts.assign_slots)
bind("MoeInitRouting", experts.send_tokens, most_tokens=Input(3))
SLOTS: dict[str, Any] = {"capacity": Input(3), "experts": Input(4), "padded": Input(5)}
bind("MoeInitRoutingV2", experts.send_choices, pick=(0, 1, 2, 3), **SLOTS)
bind("MoeInitRoutingQuantV2", experts.send_choices, dtype=INT8, **SLOTS)
bind("MoeTokenPermute", experts.send_choices, pick=(0, 1))
bind("MoeTokenUnpermute InnerMoeTokenUnpermute", experts.return_tokens)
bind("MoeTokenPermuteGrad", experts.return_tokens, weights=None, chosen=Input(2))
bind("MoeTokenUnpermuteGrad", gradients.alike, operands=Inputs(), pick=(0, 3))
bind("MoeFinalizeRouting", gradients.alike, operands=Inputs(), pick=(1,))
