from shapelens.formats.lite.operators import TABLE
from shapelens.rules import gradients
from shapelens.rules.nn import recurrent, transformer
from shapelens.rules.sources import Attr, Input, Inputs

bind = TABLE.binder("attention")

bind(
    "LSTM",
    recurrent.recur_either,
    operands=Inputs(1),
    hidden=Attr("hidden_size"),
    bidirectional=Attr("bidirectional"),
)
bind("GRU", recurrent.recur, states=(), gates=3)
bind("LSTMGrad", gradients.alike, operands=Inputs(), pick=(0, 1, 2, 3))
bind("LSTMGradData", recurrent.input_gradients, state=Input(2), width=Attr("input_size"))
bind(
    "LSTMGradWeight",
    recurrent.packed_weight_gradient,
    gates=4,
    width=Attr("input_size"),
    hidden=Attr("hidden_size"),
    layers=1,
    bidirectional=Attr("bidirectional"),
    biased=Attr("has_bias"),
)
bind("Attention", transformer.attention_block, heads=Attr("head_num"), size=Attr("head_size"))
