from shapelens import types
from shapelens.formats.mindir.operators import TABLE
from shapelens.formats.mindir.operators.layer_arguments import channels_last
from shapelens.ir.constants import lift
from shapelens.rules import elementwise, gradients
from shapelens.rules.elementwise import unary
from shapelens.rules.math import activations, arithmetic, elements
from shapelens.rules.math.arithmetic import apply, in_place
from shapelens.rules.math.promotion import (
    complex_of,
    first,
    promoted,
    promoted_by_rank,
    promoted_to_float,
    real_part,
    then,
)
from shapelens.rules.sources import Computed, Input, Inputs, Source

ONE, TWO, THREE = Inputs(0, 1), Inputs(0, 2), Inputs(0, 3)
INTEGERS_BECOME_FLOATS = 203
"""The release from which most functions of real numbers take integers, and give float32 for them."""


def _channel_axis(index: int) -> Source:
    return Computed(lambda node: -1 if channels_last(index).find(node) == lift(True) else 1)


bind = TABLE.binder("elementwise")
bind("BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1 BesselK0 BesselK0e BesselK1 BesselK1e", unary)
bind("ACos Acosh Asin Asinh Atan", unary)
bind("BesselY0 BesselY1 Digamma Mvlgamma Logit NanToNum CheckNumerics Conj Frac Inv", unary)
bind("IsFinite IsInf IsNan IsNegInf", unary, dtype=types.BOOL)
bind("PopulationCount", unary, dtype=types.UINT8)
bind("Polygamma", unary, x=Input(1))
bind("Angle ComplexAbs Real Imag", apply, operands=ONE, typing=then(real_part))
bind("Complex Polar", apply, operands=TWO, typing=then(complex_of))

for names, operation in {
    "Atanh Cos Cosh Sin Sinh Tan Erf Erfc Erfinv Exp Expm1 Log Log1p Rsqrt": elements.UNTRACKED,
    "Sqrt": elements.SQUARE_ROOT,
    "Reciprocal": elements.RECIPROCAL,
}.items():
    bind(names, apply, operands=ONE, operation=operation, typing=first)
    bind(names, apply, since=INTEGERS_BECOME_FLOATS, operands=ONE, operation=operation, typing=promoted_to_float)
bind(
    "AcosExt AcoshExt AsinExt AsinhExt AtanExt Exp2 Log2 Log10 Sinc Lgamma",
    apply,
    operands=ONE,
    typing=promoted_to_float,
)
bind("Abs", apply, operands=ONE, operation=elements.ABSOLUTE, typing=first)
for names, operation in {
    "Neg": elements.NEGATIVE,
    "Sign": elements.SIGN,
    "Square": elements.SQUARE,
    "Floor": elements.FLOOR,
    "Ceil": elements.CEIL,
    "Rint": elements.ROUND,
    "Trunc": elements.TRUNCATE,
    "LogicalNot": elements.NOT,
    "Invert BitwiseNot": elements.BITWISE_NOT,
}.items():
    bind(names, apply, operands=ONE, operation=operation, typing=first)
bind("Round", arithmetic.round_to, decimals=Input(1))

for names, operation in {
    "Add AddV2 TensorAdd": elements.ADD,
    "Sub": elements.SUBTRACT,
    "Div RealDiv": elements.DIVIDE,
    "FloorDiv FloorDivScalar": elements.FLOOR_DIVIDE,
    "TruncateDiv": elements.TRUNCATE_DIVIDE,
    "FloorMod RemainderTensorTensor RemainderTensorScalar RemainderScalarTensor": elements.MODULO,
    "Mod TruncateMod FmodTensor FmodScalar": elements.C_REMAINDER,
    "Pow PowTensorScalar PowScalarTensor": elements.POWER,
    "Minimum Fmin": elements.MINIMUM,
    "Maximum Fmax ClampMin": elements.MAXIMUM,
    "Equal EqScalar": elements.EQUAL,
    "NotEqual NeScalar": elements.NOT_EQUAL,
    "Less LessScalar": elements.LESS,
    "LessEqual": elements.LESS_EQUAL,
    "Greater": elements.GREATER,
    "GreaterEqual GreaterEqualScalar": elements.GREATER_EQUAL,
    "LogicalAnd": elements.AND,
    "LogicalOr": elements.OR,
    "LogicalXor": elements.XOR,
    "BitwiseAnd BitwiseAndTensor BitwiseAndScalar": elements.BITWISE_AND,
    "BitwiseOr BitwiseOrTensor BitwiseOrScalar": elements.BITWISE_OR,
    "BitwiseXor BitwiseXorTensor BitwiseXorScalar": elements.BITWISE_XOR,
    "ApproximateEqual IsClose": elements.TEST,
    "Atan2 DivNoNan MulNoNan Gcd Lcm Heaviside Hypot LeftShift RightShift NextAfter": elements.UNTRACKED,
    "Igamma Igammac IgammaGradA LogAddExp LogAddExp2 SquaredDifference Xdivy Zeta LerpScalar": elements.UNTRACKED,
}.items():
    bind(names, apply, operands=TWO, operation=operation, typing=promoted)
bind("Mul Muls", apply, operands=TWO, operation=elements.MULTIPLY, typing=promoted_by_rank)
bind("Div Divs", arithmetic.divide, since=INTEGERS_BECOME_FLOATS, operands=TWO)
bind("DivMod DivMods", arithmetic.divide, operands=TWO, rounding=Input(2))
bind("Atan2Ext Xlogy XLogYScalarOther XLogYScalarSelf", apply, operands=TWO, typing=promoted_to_float)
bind("AddExt AddScalar", arithmetic.apply_scaled, operation=elements.ADD)
bind("SubExt SubScalar", arithmetic.apply_scaled, operation=elements.SUBTRACT)
bind("AddN AccumulateNV2", arithmetic.add_equal_shapes, typing=first)
bind("Lerp Betainc AddcdivExt", apply, operands=THREE, typing=first)
bind("AddcmulExt", apply, operands=THREE, typing=promoted)
bind("Addcmul Addcdiv", apply, operands=Inputs(0, 4), typing=first)
bind("Select", arithmetic.where, typing=promoted)
bind("SelectV2", arithmetic.where, typing=first)
bind("MaskedFill MaskedFillScalar", arithmetic.masked_fill)
bind("ClampScalar ClampTensor", arithmetic.clip, typing=promoted)
bind(
    "BiasAdd",
    activations.bias_add,
    axis=_channel_axis(2),
    least_rank=2,
)

bind("InplaceErfinv InplaceExp InplaceFloor InplaceLog InplaceSign", in_place)
bind(
    "InplaceAddExt InplaceAddsExt InplaceSubExt InplaceSubScalar InplaceMul InplaceMuls InplaceDiv InplaceDivs "
    "InplaceDivMod InplaceDivMods InplaceFloorDivide InplaceFloorDivides InplaceRemainderTensorScalar "
    "InplaceRemainderTensorTensor InplaceClampScalar InplaceClampTensor InplaceMaskedFillScalar "
    "InplaceMaskedFillTensor InplaceCopy",
    in_place,
    others=Inputs(1),
)

bind("ACosGrad AcoshGrad AsinGrad AsinhGrad RsqrtGrad SqrtGrad", elementwise.equal_operands, operands=TWO)
bind("AbsGrad AtanGrad InvGrad LogitGrad ReciprocalGrad", unary)
bind("MvlgammaGrad", unary, x=Input(1))
bind("BiasAddGrad", gradients.bias_gradient, axis=_channel_axis(1))
bind("MaximumGrad MinimumGrad", gradients.broadcast_gradients, pick=(0, 1))
bind("MaximumGradGrad MinimumGradGrad", gradients.broadcast_gradients)
