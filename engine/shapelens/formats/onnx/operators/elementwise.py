from shapelens import types
from shapelens.formats.onnx.operators import TABLE
from shapelens.rules.elementwise import unary
from shapelens.rules.math import activations, arithmetic, elements, promotion
from shapelens.rules.math.arithmetic import apply, fold
from shapelens.rules.sources import Attr, Computed, Input, Inputs

ALL = Inputs()

bind = TABLE.binder("elementwise")
bind("Acos Acosh Asin Asinh Atan Atanh Cos Cosh Sin Sinh Tan Erf Exp Expm1 Log Log1p", unary)
bind("Affine ImageScaler Scale", unary)
bind("IsInf IsNaN", unary, dtype=types.BOOL)
for names, operation in {
    "Abs": elements.ABSOLUTE,
    "Neg": elements.NEGATIVE,
    "Sign": elements.SIGN,
    "Sqrt": elements.SQUARE_ROOT,
    "Reciprocal": elements.RECIPROCAL,
    "Floor": elements.FLOOR,
    "Ceil": elements.CEIL,
    "Round": elements.ROUND,
    "Add": elements.ADD,
    "Sub": elements.SUBTRACT,
    "Mul": elements.MULTIPLY,
    "Equal": elements.EQUAL,
    "Less": elements.LESS,
    "LessOrEqual": elements.LESS_EQUAL,
    "Greater": elements.GREATER,
    "GreaterOrEqual": elements.GREATER_EQUAL,
    "And": elements.AND,
    "Or": elements.OR,
    "Xor": elements.XOR,
    "Not": elements.NOT,
    "BitwiseAnd": elements.BITWISE_AND,
    "BitwiseOr": elements.BITWISE_OR,
    "BitwiseXor": elements.BITWISE_XOR,
    "BitwiseNot": elements.BITWISE_NOT,
    "BitShift StringConcat com.microsoft:ComplexMul com.microsoft:ComplexMulConj": elements.UNTRACKED,
}.items():
    bind(names, apply, operands=ALL, operation=operation)
bind("Div", arithmetic.checked_division, operands=ALL, operation=elements.DIVIDE)
bind("Mod", arithmetic.remainder, operands=ALL, truncates=Attr("fmod"))
bind("Pow", arithmetic.power)
bind("Sum", fold, operands=ALL, operation=elements.ADD)
bind("Min", fold, operands=ALL, operation=elements.MINIMUM)
bind("Max", fold, operands=ALL, operation=elements.MAXIMUM)
bind("Mean", fold, operands=ALL)
bind("Where", arithmetic.where)
bind("Clip", arithmetic.clip, low=Attr("min"), high=Attr("max"))
bind("Clip", arithmetic.clip_between_scalars, since=11)

bind("com.microsoft:BiasAdd", activations.bias_add)
bind("com.microsoft:GatedAdd", unary, each=2)
bind("com.microsoft:QLinearAdd com.microsoft:QLinearMul", apply, operands=Computed(lambda node: node.inputs[0:4:3]))
bind(
    "com.microsoft:MulInteger",
    apply,
    operands=Computed(lambda node: node.inputs[0:3:2]),
    typing=promotion.always(types.INT32),
)
bind("com.microsoft:QLinearWhere", arithmetic.where, b=Input(4))
