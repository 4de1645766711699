from shapelens.formats.mindir.operators import TABLE
from shapelens.rules.elementwise import equal_operands, unary
from shapelens.rules.math import losses
from shapelens.rules.math.promotion import first, promoted, second
from shapelens.rules.sources import Attr, Input, Inputs, Source, dtype_of_input


def _reduced(index: int, default: str = "mean") -> Source:
    return Input(index, "reduction", default=default).via(lambda mode: mode not in (2, "none"))


bind = TABLE.binder("reduction")
bind("SigmoidCrossEntropyWithLogits", losses.pointwise)
bind("KLDivLoss SoftMarginLoss", losses.pointwise, reduced=_reduced(2))
bind("SmoothL1Loss", losses.pointwise, reduced=_reduced(3, "none"), typing=promoted)
bind("BinaryCrossEntropy", losses.pointwise, weight=Input(2), reduced=_reduced(3))
for since, typing in ((0, first), (203, second)):
    bind(
        "BCEWithLogitsLoss",
        losses.pointwise,
        since=since,
        weight=Input(2),
        positive_weight=Input(3),
        reduced=_reduced(4),
        typing=typing,
    )
bind("MSELossExt", losses.pointwise_broadcast, reduced=_reduced(2))
bind("L1LossExt KLDiv", losses.pointwise_broadcast, reduced=_reduced(2), typing=promoted)
bind("NLLLoss", losses.negative_log_likelihood, weight=Input(2), reduced=_reduced(3), dtype=dtype_of_input(2))
bind("NLLLoss NLLLoss2d", losses.negative_log_likelihood, since=203, weight=Input(2), reduced=_reduced(3))
bind("MultiMarginLoss", losses.negative_log_likelihood, pick=(0,), weight=Input(2), reduced=_reduced(3))
bind("MultilabelMarginLoss", losses.multilabel_margin, reduced=_reduced(2))
bind("SoftmaxCrossEntropyWithLogits", losses.dense_cross_entropy)
bind("SparseSoftmaxCrossEntropyWithLogits", losses.mean_cross_entropy, gives_gradient=Attr("is_grad"))
bind("SparseSoftmaxCrossEntropyWithLogitsV2", losses.cross_entropy)
bind("CrossEntropyLoss", losses.cross_entropy_with_z, reduced=_reduced(3), gives_z=Input(7))
bind("TripletMarginLoss", losses.by_distance, operands=Inputs(0, 3), reduced=_reduced(4))
bind("CosineEmbeddingLoss", losses.by_distance, operands=Inputs(0, 2), reduced=_reduced(4))

bind("L1LossBackwardExt MSELossGradExt", losses.pointwise_broadcast, x=Input(1), target=Input(2), reduced=False)
bind("SmoothL1LossGrad", losses.pointwise)
bind("SigmoidCrossEntropyWithLogitsGrad", equal_operands, operands=Inputs(0, 3))
bind("KLDivLossGrad", equal_operands, operands=Inputs(1, 3))
bind("NLLLossGrad SoftMarginLossGrad", unary)
bind(
    "BinaryCrossEntropyGrad BinaryCrossEntropyWithLogitsBackward CrossEntropyLossGrad KLDivGrad "
    "MultiMarginLossGrad MultilabelMarginLossGrad NLLLoss2dGrad",
    unary,
    x=Input(1),
)
