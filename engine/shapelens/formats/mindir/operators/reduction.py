from typing import Any

from shapelens import types
from shapelens.formats.mindir.operators import TABLE
from shapelens.formats.mindir.operators.layer_arguments import dtype_argument
from shapelens.rules.elementwise import unary
from shapelens.rules.math import elements, reduction
from shapelens.rules.math.arithmetic import apply
from shapelens.rules.math.promotion import accumulated, counted, floating, promoted_to_float, real_part
from shapelens.rules.math.reduction import accumulate, extreme_and_position, reduce, summarise
from shapelens.rules.sources import Attr, Computed, Input, Inputs, Source

AXES: dict[str, Any] = {"axes": Input(1, "axis", "dim", "dims"), "keep": Input(2, "keep_dims", "keepdim")}
AXIS: dict[str, Any] = {"axis": Input(1, "axis", default=0), "keep": Input(2, "keep_dims")}
RUNNING: dict[str, Any] = {"axis": Input(1), "exclusive": Input(2, "exclusive"), "reverse": Input(3, "reverse")}
CORRECTED: dict[str, Any] = {"axes": Input(1, "axis"), "keep": Input(3, "keep_dims")}
NORM: dict[str, Any] = {"axes": Input(2), "keep": Input(3), "retype": real_part}
DTYPE = dtype_argument(Input(3))
INDICES_BECOME_INT64 = 203


def _unless_global(name: str) -> Source:
    return Computed(lambda node: None if node.op.attributes.get("global_median") else node.op.attributes.get(name, 0))


bind = TABLE.binder("reduction")
bind("EuclideanNorm LpNorm", reduce, **AXES)
bind("ReduceMean", reduce, operation=elements.MEAN, **AXES)
bind("ReduceSum", reduce, operation=elements.ADD, empty_means_none=Input(3, "skip_mode"), **AXES)
bind("ReduceProd", reduce, operation=elements.MULTIPLY, **AXES)
bind("ReduceMin Min", reduce, operation=elements.MINIMUM, **AXES)
bind("ReduceMax Max", reduce, operation=elements.MAXIMUM, **AXES)
bind("ReduceAll", reduce, operation=elements.AND, **AXES)
bind("ReduceAny Any AnyExt", reduce, operation=elements.OR, **AXES)
bind("SumExt Nansum", reduce, operation=elements.ADD, dtype=DTYPE, retype=accumulated, **AXES)
bind("ProdExt", reduce, operation=elements.MULTIPLY, dtype=DTYPE, retype=accumulated, **AXES)
bind("MeanExt", reduce, operation=elements.MEAN, dtype=DTYPE, **AXES)
bind("LogSumExp", reduce, retype=floating, **AXES)
bind("CountNonZero", reduce, dtype=types.INT64, **AXES)
bind("MedianExt", reduce)
bind("NuclearNorm", reduce, axes=Attr("dim").via(lambda axes: None if 1000 in axes else axes), keep=Attr("keepdim"))
bind("LpNormV2", reduce, **NORM)
bind("Norm LinalgVectorNorm", reduce, dtype=dtype_argument(Input(4)), **NORM)
bind("Std Var", reduce, retype=real_part, **CORRECTED)
bind("StdMean VarMean ReduceStd", reduction.reduce_twice, retype=real_part, **CORRECTED)
bind("L2Loss", summarise)
bind("SquareSumAll", reduction.summarise_each, operands=Inputs())
bind("EqualCount", summarise, shape=(1,))
bind("FloatStatus", summarise, shape=(1,), dtype=types.FLOAT32)
bind("EqualExt", summarise, shape=(1,), dtype=types.BOOL)
bind("AllFinite", reduction.check_all)
bind(
    "Quantile",
    reduction.quantile,
    axes=Attr("dim").via(lambda axis: None if axis == 10000 else axis),
    keep=Attr("keep_dims"),
)

bind(
    "Argmax Argmin ArgminV2",
    extreme_and_position,
    pick=(1,),
    axis=Input(1, "axis", default=-1),
    dtype=dtype_argument(Input(2, "output_type", default=types.INT32)),
)
bind(
    "ArgMaxExt ArgMinExt",
    extreme_and_position,
    pick=(1,),
    axis=Input(1),
    keep=Computed(lambda node: Input(1).find(node) and Input(2).find(node)),
)
bind("ArgMaxWithValue ArgMinWithValue", extreme_and_position, pick=(1, 0), dtype=types.INT32, **AXIS)
bind("ArgMaxWithValue ArgMinWithValue", extreme_and_position, since=INDICES_BECOME_INT64, pick=(1, 0), **AXIS)
bind("MaxDim MinDim MedianDim", extreme_and_position, **AXIS)
bind("Median", extreme_and_position, axis=_unless_global("axis"), keep=_unless_global("keep_dims"))
bind("MedianGrad", apply, operands=Inputs(1, 2), typing=promoted_to_float)

bind("CumSum", accumulate, operation=elements.ADD, **RUNNING)
bind("CumProd", accumulate, operation=elements.MULTIPLY, **RUNNING)
bind("CumulativeLogsumexp", accumulate, axis=Input(1))
bind("CumsumExt", accumulate, axis=Input(1), operation=elements.ADD, dtype=dtype_argument(Input(2)), retype=counted)
bind("Cummax CumminExt", reduction.running_extreme, axis=Input(1, "axis", "dim"))
bind("Cummin", reduction.running_extreme, axis=Input(1, "axis"), dtype=types.INT32)
bind("ClipByNorm", unary, dtype=types.FLOAT32, each=3)
bind("Renorm", unary, each=3)
