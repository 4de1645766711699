from shapelens import types
from shapelens.formats.mindir.operators import TABLE
from shapelens.formats.mindir.operators.layer_arguments import dtype_argument
from shapelens.rules.math import casting, elements
from shapelens.rules.math.arithmetic import on_scalars
from shapelens.rules.math.promotion import always, promoted_to_float
from shapelens.rules.sources import Input, Inputs

bind = TABLE.binder("shape")
for names, operation in {
    "ScalarAdd scalar_add": elements.ADD,
    "ScalarSub scalar_sub": elements.SUBTRACT,
    "ScalarMul scalar_mul": elements.MULTIPLY,
    "ScalarFloorDiv ScalarFloordiv scalar_floordiv": elements.FLOOR_DIVIDE,
    "ScalarMod scalar_mod": elements.MODULO,
    "ScalarPow scalar_pow": elements.POWER,
    "ScalarMin": elements.MINIMUM,
    "ScalarMax": elements.MAXIMUM,
    "ScalarUadd scalar_uadd": elements.IDENTITY,
    "ScalarUsub scalar_usub": elements.NEGATIVE,
    "ScalarEq scalar_eq is_": elements.EQUAL,
    "scalar_ne is_not": elements.NOT_EQUAL,
    "ScalarLt scalar_lt": elements.LESS,
    "ScalarLe scalar_le": elements.LESS_EQUAL,
    "ScalarGt scalar_gt": elements.GREATER,
    "ScalarGe scalar_ge": elements.GREATER_EQUAL,
    "bit_and": elements.BITWISE_AND,
    "bit_or": elements.BITWISE_OR,
}.items():
    bind(names, on_scalars, operands=Inputs(), operation=operation)
bind("ScalarDiv scalar_div", on_scalars, operands=Inputs(), operation=elements.DIVIDE, typing=promoted_to_float)
bind("ScalarLog scalar_log", on_scalars, operands=Inputs(), operation=elements.UNTRACKED, typing=promoted_to_float)
bind("BoolNot bool_not", on_scalars, operands=Inputs(), operation=elements.NOT, typing=always(types.BOOL))
bind("ScalarBool", casting.to_scalar, dtype=types.BOOL)
bind("TensorToScalar", casting.to_scalar)
bind("ScalarCast", casting.to_scalar, dtype=dtype_argument(Input(1)))
bind("ScalarToTensor", casting.cast_if_asked, dtype=dtype_argument(Input(1, "dtype")))
