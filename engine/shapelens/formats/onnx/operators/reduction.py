from typing import Any

from shapelens import types
from shapelens.formats.onnx.operators import TABLE
from shapelens.rules.math import elements, losses, reduction
from shapelens.rules.sources import Attr, Input

KEEP = Attr("keepdims", default=1)
AXES: dict[str, Any] = {"axes": Input(1, "axes"), "keep": KEEP, "empty_means_none": Attr("noop_with_empty_axes")}
RUNNING: dict[str, Any] = {"axis": Input(1), "exclusive": Attr("exclusive"), "reverse": Attr("reverse")}
LOSS: dict[str, Any] = {
    "weight": Input(2),
    "reduced": Attr("reduction", default="mean").via(lambda mode: mode != "none"),
}

bind = TABLE.binder("reduction")
bind("ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceSumSquare", reduction.reduce, **AXES)
bind("ReduceMean", reduction.reduce, operation=elements.MEAN, **AXES)
bind("ReduceSum", reduction.reduce, operation=elements.ADD, **AXES)
bind("ReduceProd", reduction.reduce, operation=elements.MULTIPLY, **AXES)
bind("ReduceMin", reduction.reduce, operation=elements.MINIMUM, **AXES)
bind("ReduceMax", reduction.reduce, operation=elements.MAXIMUM, **AXES)
bind("ArgMax ArgMin", reduction.extreme_and_position, pick=(1,), axis=Attr("axis", default=0), keep=KEEP)
bind("CumSum", reduction.accumulate, operation=elements.ADD, **RUNNING)
bind("CumProd", reduction.accumulate, operation=elements.MULTIPLY, **RUNNING)
bind("LogCumSumExp", reduction.accumulate, axis=Attr("axis"))
bind("NegativeLogLikelihoodLoss", losses.negative_log_likelihood, pick=(0,), **LOSS)
bind("SoftmaxCrossEntropyLoss", losses.cross_entropy, **LOSS)

bind("com.microsoft:QLinearReduceMean", reduction.reduce, operation=elements.MEAN, axes=Attr("axes"), keep=KEEP)
bind("com.microsoft:IsAllFinite", reduction.summarise, dtype=types.BOOL)
