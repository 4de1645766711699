from shapelens import types
from shapelens.formats.lite.operators import TABLE
from shapelens.ir.values import Constant
from shapelens.rules.elementwise import unary
from shapelens.rules.math import elements, losses, reduction
from shapelens.rules.sources import Attr, Computed, Input, Operands

REDUCED = Attr("reduction").via(lambda mode: mode != "NONE")
OPERATIONS = {
    "Mean": elements.MEAN,
    "Sum": elements.ADD,
    "Prod": elements.MULTIPLY,
    "Min": elements.MINIMUM,
    "Max": elements.MAXIMUM,
    "All": elements.AND,
}


def _operation(node: Operands) -> Constant | None:
    """The result is multiplied by a coefficient, unless that is 0."""
    operation = OPERATIONS.get(node.op.attributes["mode"].removeprefix("Reduce"))
    return Constant(operation) if operation and node.op.attributes["coeff"] in (0, 1) else None


bind = TABLE.binder("reduction")
bind(
    "ReduceFusion",
    reduction.reduce_onwards,
    keep=Attr("keep_dims"),
    to_end=Attr("reduce_to_end"),
    operation=Computed(_operation),
)
bind("All", reduction.reduce, axes=Input(1), keep=Attr("keep_dims"), operation=elements.AND)
bind(
    "ArgMaxFusion ArgMinFusion",
    reduction.top_positions,
    axis=Attr("axis"),
    count=Attr("top_k"),
    keep=Attr("keep_dims"),
    gives_values=Attr("out_max_value"),
    dtype=types.INT32,
)
bind(
    "CumSum",
    reduction.accumulate,
    axis=Input(1),
    operation=elements.ADD,
    exclusive=Attr("exclusive"),
    reverse=Attr("reverse"),
)

bind("BinaryCrossEntropy", losses.pointwise, reduced=REDUCED, total=(1,))
bind("SigmoidCrossEntropyWithLogits SmoothL1Loss", losses.pointwise)
bind("NLLLoss", losses.negative_log_likelihood, weight=Input(2), reduced=REDUCED)
bind("SoftmaxCrossEntropyWithLogits", losses.dense_cross_entropy, column=True)
bind("SparseSoftmaxCrossEntropyWithLogits", losses.mean_cross_entropy, gives_gradient=Attr("is_grad"), shape=(1,))
bind("BinaryCrossEntropyGrad NLLLossGrad SigmoidCrossEntropyWithLogitsGrad SmoothL1LossGrad", unary)
