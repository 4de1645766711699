from typing import Any

from shapelens.formats.mindir.operators import TABLE
from shapelens.rules import gradients
from shapelens.rules.nn import alignment, recurrent
from shapelens.rules.sources import Attr, Input, Inputs

bind = TABLE.binder("attention")

LAYERS: dict[str, Any] = {
    "width": Attr("input_size"),
    "hidden": Attr("hidden_size"),
    "layers": Attr("num_layers"),
    "bidirectional": Attr("bidirectional"),
}
bind("LSTM LSTMV2", recurrent.recur_packed, states=Inputs(1, 3), gates=4, projected=Attr("proj_size"), **LAYERS)
bind("GRUV2 CudnnGRU", recurrent.recur_packed, states=Inputs(1, 2), gates=3, pick=(0, 1, 3, 4), **LAYERS)
bind("LSTMGrad", gradients.alike, operands=Inputs(), pick=(0, 1, 2, 3))
bind("LSTMGradData", recurrent.input_gradients, state=Input(2), width=Attr("input_size"))
bind("GruGradData", recurrent.input_gradients, state=Input(2), width=Attr("input_size"), pick=(0, 1))
bind("LSTMGradWeight", recurrent.packed_weight_gradient, gates=4, biased=Attr("has_bias"), **LAYERS)
bind("GruGradWeight", recurrent.packed_weight_gradient, gates=3, biased=Attr("has_bias"), **LAYERS)
bind("DynamicRNN", recurrent.recur_with_gates, gates=4, like=Input(2), pick=(0, 2, 1, 1, 1, 1, 1, 1))
bind(
    "DynamicGRUV2",
    recurrent.recur_with_gates,
    gates=3,
    like=Input(6),
    projected=Attr("num_proj"),
    pick=(0, 1, 1, 1, 1, 1),
)
bind("WKV", gradients.alike, operands=Inputs(), pick=(2, 4, 5, 6))
bind("WKVGrad", recurrent.decay_gradients, key=Input(2))
bind("DynamicRNNGrad", gradients.alike, operands=Inputs(), pick=(1, 2, 0, 9, 10))
bind("DynamicGRUV2Grad", recurrent.gated_gradients, pick=(0, 1, 2, 2, 3, 4))

bind = TABLE.binder("reduction")
bind("CTCLoss", alignment.ctc_loss)
bind("RNNTLoss", alignment.ctc_loss, batch_axis=0, rank=4)
bind("CTCLossV2", alignment.ctc_loss_padded)
bind("CTCLossV2Grad NoRepeatNGram", gradients.alike, operands=Inputs(), pick=(1,))
bind("CTCGreedyDecoder", alignment.ctc_decode)
bind("EditDistance", alignment.edit_distance, guess_shape=Input(2), truth_shape=Input(5))
