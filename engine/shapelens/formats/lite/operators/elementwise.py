from shapelens import types
from shapelens.formats.lite.operators import TABLE
from shapelens.ir.values import Constant
from shapelens.rules import gradients
from shapelens.rules.elementwise import unary
from shapelens.rules.math import activations, arithmetic, elements
from shapelens.rules.math.arithmetic import apply, fold
from shapelens.rules.math.promotion import activation
from shapelens.rules.sources import Attr, Inputs, Source

ALL = Inputs()


def _unless_activated(operation: elements.Operation) -> Source:
    return Attr("activation_type").via(lambda kind: Constant(operation) if kind == "NO_ACTIVATION" else None)


bind = TABLE.binder("elementwise")
bind("Cos Sin Erf ExpFusion Log Log1p Rsqrt Clip Round", unary)
bind("IsFinite", unary, dtype=types.BOOL)
for names, operation in {
    "AddFusion": elements.ADD,
    "SubFusion": elements.SUBTRACT,
    "MulFusion": elements.MULTIPLY,
    "DivFusion": elements.DIVIDE,
}.items():
    bind(names, apply, operands=ALL, operation=_unless_activated(operation), typing=activation)
for names, operation in {
    "Abs": elements.ABSOLUTE,
    "Neg": elements.NEGATIVE,
    "Square": elements.SQUARE,
    "Sqrt": elements.SQUARE_ROOT,
    "Reciprocal": elements.RECIPROCAL,
    "Floor": elements.FLOOR,
    "Ceil": elements.CEIL,
    "RealDiv": elements.DIVIDE,
    "FloorDiv": elements.FLOOR_DIVIDE,
    "FloorMod": elements.MODULO,
    "Mod": elements.C_REMAINDER,
    "Minimum": elements.MINIMUM,
    "Maximum": elements.MAXIMUM,
    "Equal": elements.EQUAL,
    "NotEqual": elements.NOT_EQUAL,
    "Less": elements.LESS,
    "LessEqual": elements.LESS_EQUAL,
    "Greater": elements.GREATER,
    "GreaterEqual": elements.GREATER_EQUAL,
    "LogicalAnd": elements.AND._replace(gives=None),
    "LogicalOr": elements.OR._replace(gives=None),
    "LogicalNot": elements.NOT._replace(gives=None),
    "SquaredDifference PowFusion Eltwise": elements.UNTRACKED,
}.items():
    bind(names, apply, operands=ALL, operation=operation, typing=activation)
bind("AddN", fold, operands=ALL, operation=elements.ADD, typing=activation)
bind("Where", arithmetic.where_or_positions)
bind("Select", arithmetic.select_many, choices=Inputs(1))
bind("BiasAdd", apply, operands=ALL, typing=activation)
bind("ScaleFusion", activations.scale_from_axis, axis=Attr("axis"))

bind("AbsGrad LogGrad NegGrad PowerGrad RsqrtGrad SqrtGrad", unary)
bind("BiasAddGrad", gradients.bias_gradient)
bind("AddGrad SubGrad MulGrad DivGrad", gradients.of_each, operands=Inputs(1, 3))
bind("MaximumGrad MinimumGrad", gradients.of_each, operands=Inputs(0, 2))
