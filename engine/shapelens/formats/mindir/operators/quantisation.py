from shapelens import types
from shapelens.formats.mindir.operators import TABLE
from shapelens.formats.mindir.operators.layer_arguments import dtype_argument
from shapelens.rules import gradients
from shapelens.rules.elementwise import unary
from shapelens.rules.math import casting, quantisation
from shapelens.rules.math.quantisation import AFFINE_FLOPS
from shapelens.rules.math.reduction import summarise
from shapelens.rules.sources import Attr, Input, Inputs

bind = TABLE.binder("quantisation")
bind("Cast", casting.cast, dtype=dtype_argument(Input(1, "dst_type", "DstT")))
bind("ToDtype", casting.cast_if_asked, dtype=dtype_argument(Input(1)))
bind("TypeAs ToOther", casting.cast_like)
bind("CompareAndBitpack", quantisation.pack_bits)
bind("Quant", unary, dtype=types.INT8, each=AFFINE_FLOPS)
bind("QuantV2", unary, dtype=dtype_argument(Input(5)), each=AFFINE_FLOPS)
bind("Dequant AntiQuant", unary, dtype=dtype_argument(Attr("dtype", default=types.FLOAT16)), each=AFFINE_FLOPS)
bind("ActULQClampMaxGrad ActULQClampMinGrad", summarise, shape=(1, 1))
bind("DynamicQuantExt", quantisation.quantise_rows)
bind(
    "FakeQuantParam FakeQuantPerLayer FakeQuantPerChannel FakeQuantPerLayerGrad FakeQuantPerChannelGrad WtsARQ "
    "FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel FakeLearnedScaleQuantPerLayer "
    "FakeLearnedScaleQuantPerChannel ActsULQInputGrad CorrectionMul",
    unary,
    each=2 * AFFINE_FLOPS,
)
bind(
    "FakeQuantWithMinMaxVarsGradient FakeQuantWithMinMaxVarsPerChannelGradient",
    gradients.of_each,
    operands=Inputs(1, 4),
)
bind(
    "FakeLearnedScaleQuantPerLayerGrad FakeLearnedScaleQuantPerChannelGrad MinMaxUpdatePerLayer MinMaxUpdatePerChannel",
    gradients.of_each,
    operands=Inputs(1, 3),
)
