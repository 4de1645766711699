from typing import Any

from shapelens.formats.onnx.operators import TABLE
from shapelens.ir.values import Closures, Items
from shapelens.rules import gradients
from shapelens.rules.nn import attention, experts, recurrent, stateful, transformer
from shapelens.rules.sources import Attr, Computed, Input, Inputs, Operands, Source, attributes, dtype_of_input

bind = TABLE.binder("attention")


def _after_bodies(index: int) -> Source:
    def find(node: Operands) -> object:
        operands = [value for value in node.inputs if not isinstance(value, Closures)]
        return operands[index] if index < len(operands) else None

    return Computed(find)


def _these_inputs(*indices: int) -> Source:
    return Computed(lambda node: Items(tuple([node.inputs[at] for at in indices if at < len(node.inputs)])))


RECURRENT: dict[str, Any] = {"lengths": Input(4), "states": Inputs(5, 7), "batch_first": Attr("layout")}
bind("RNN", recurrent.recur, gates=1, **RECURRENT)
bind("GRU", recurrent.recur, gates=3, **RECURRENT)
bind("LSTM", recurrent.recur, gates=4, **RECURRENT)
bind("com.microsoft:DynamicQuantizeLSTM", recurrent.recur, gates=4, gates_last=True, **RECURRENT)

HEADS: dict[str, Any] = {"heads": Attr("q_num_heads", "num_heads"), "key_heads": Attr("kv_num_heads")}
bind("Attention", attention.attention, mask=Input(3), past_key=Input(4), past_value=Input(5), **HEADS)
bind(
    "ai.onnx.preview:FlexAttention",
    attention.attention,
    query=_after_bodies(0),
    key=_after_bodies(1),
    value=_after_bodies(2),
)
bind(
    "LinearAttention com.microsoft:LinearAttention",
    stateful.linear_attention,
    value_heads=Attr("v_num_heads"),
    **HEADS,
)
ROTARY: dict[str, Any] = {"heads": Attr("num_heads"), "rotated": Attr("rotary_embedding_dim")}
bind("RotaryEmbedding", attention.rotate_at, positions=Input(3), **ROTARY)
bind(
    "com.microsoft:RotaryEmbedding", attention.rotate_at, cosines=Input(2), sines=Input(3), positions=Input(1), **ROTARY
)
bind("com.microsoft:MRotaryEmbedding", attention.rotate)
bind("com.microsoft:GemmaRotaryEmbedding", attention.rotate_both, query=Input(1), key=Input(3))

PROJECTED: dict[str, Any] = {
    "heads": Attr("num_heads"),
    "widths": Attr("qkv_hidden_sizes"),
    "shared_cache": Attr("past_present_share_buffer"),
}
bind(
    "com.microsoft:Attention com.microsoft:DecoderMaskedSelfAttention",
    transformer.projected_attention,
    mask=Input(3),
    past=Input(4),
    bias=Input(5),
    **PROJECTED,
)
bind(
    "com.microsoft:QAttention",
    transformer.projected_attention,
    mask=Input(5),
    past=Input(8),
    dtype=dtype_of_input(2),
    **PROJECTED,
)
bind(
    "com.microsoft:MultiHeadAttention",
    transformer.multi_head_attention,
    mask=Input(4),
    bias=Input(5),
    past_key=Input(6),
    past_value=Input(7),
    past_length=Input(8),
    heads=Attr("num_heads"),
)
bind("com.microsoft:DecoderMaskedMultiHeadAttention", transformer.multi_head_attention, heads=Attr("num_heads"))
CACHES: dict[str, Any] = {"past_key": Input(3), "past_value": Input(4)}
bind(
    "com.microsoft:GroupQueryAttention",
    transformer.grouped_attention,
    value=Input(2),
    lengths=Input(5),
    total=Input(6),
    cosines=Input(7),
    query_lengths=Input(16),
    sliding=Attr("sliding_window_cache"),
    cache_bits=Attr("kv_cache_bit_width"),
    **CACHES | HEADS,
)
bind(
    "com.microsoft:PagedAttention com.microsoft:SparseAttention",
    transformer.paged_grouped_attention,
    key_cache=Input(3),
    value_cache=Input(4),
    value_size=Attr("v_head_size"),
    **HEADS,
)
bind("com.microsoft:PackedAttention", transformer.packed_projected_attention, widths=Attr("qkv_hidden_sizes"))
bind("com.microsoft:PackedMultiHeadAttention", transformer.packed_attention, value=Input(2))
bind("com.microsoft:GatedDeltaNet", stateful.delta_attention, value=Input(2), past=Input(6))
bind(
    """com.microsoft:LongformerAttention com.microsoft:DecoderAttention com.microsoft:QOrderedAttention
    com.microsoft:QOrderedLongformerAttention""",
    gradients.alike,
    operands=Inputs(),
    pick=(0,),
)
bind("com.microsoft:LinearAttentionGate", gradients.alike, operands=Inputs(), each=2, pick=(0, 0))
bind("com.microsoft:NGramRepeatBlock", gradients.alike, operands=Inputs(), pick=(1,))
bind("com.microsoft:RemovePadding", transformer.remove_padding)
bind("com.microsoft:RestorePadding", transformer.restore_padding)
bind("com.microsoft:RelativePositionBias", transformer.position_bias)
bind(
    "com.microsoft:GatedRelativePositionBias", transformer.gated_position_bias, places=Input(6), heads=Attr("num_heads")
)
SEARCH: dict[str, Any] = {"ids": _after_bodies(0), "length": _after_bodies(1)}
bind("com.microsoft:GreedySearch com.microsoft:Sampling", transformer.generate, **SEARCH)
bind(
    "com.microsoft:BeamSearch com.microsoft:WhisperBeamSearch",
    transformer.generate,
    sequences=_after_bodies(4),
    **SEARCH,
)

bind = TABLE.binder("convolution")
bind(
    "CausalConvWithState com.microsoft:CausalConvWithState",
    stateful.causal_convolution,
    past=Input(3),
    dilation=Attr("dilation"),
    custom=attributes("channels_last", "state_channels_last", "state_window", "state_length").via(any),
    width=Attr("input_channels"),
)
bind("com.microsoft:VarlenCausalConvWithState", gradients.alike, operands=Inputs(), pick=(0, 4))

bind = TABLE.binder("matrix")
bind("GroupedMatMul", experts.multiply_chosen, transposed=Attr("transB"))
bind("com.microsoft:MoEPacked", gradients.alike, operands=Inputs(), pick=(0,))
bind("com.microsoft:MoE", experts.mix_experts, weights=_these_inputs(2, 4, 6), chosen=Attr("k"))
bind(
    "com.microsoft:QMoE",
    experts.mix_experts,
    weights=_these_inputs(2, 5, 8),
    chosen=Attr("k"),
    bits=Attr("expert_weight_bits", default=4),
)
