from shapelens import types
from shapelens.formats.mindir.operators import TABLE
from shapelens.rules.gradients import of_each
from shapelens.rules.math.optimisers import assign, overflow_flags, update
from shapelens.rules.sources import Input, Inputs

bind = TABLE.binder("training")
bind("Assign", assign)
bind("AssignAdd AssignSub", assign, flops=1)
bind("NPUAllocFloatStatus NPUClearFloatStatus NPUGetFloatStatus", overflow_flags, dtype=types.FLOAT32)
bind("NPUClearFloatStatusV2 NPUGetFloatStatusV2", overflow_flags, dtype=types.INT32)
bind("LambApplyOptimizerAssign", update, states=Inputs(0, 3), gradient=Input(0))
bind("LambApplyWeightAssign", update, states=Inputs(4, 5), gradient=Input(3))
bind("FusedAdaFactor FusedAdaFactorWithGlobalNorm", of_each, operands=Inputs(7, 8))
bind("FusedWeightScaleApplyMomentum", update, states=Inputs(2, 4), gradient=Input(5), results=1)

# How many of the first inputs are states, where the gradient is, and how many states come out.
for names, (states, gradient, results) in {
    "ApplyGradientDescent": (1, 2, 1),
    "ApplyProximalGradientDescent": (1, 4, 1),
    "SGD LARSUpdate": (1, 1, 1),
    "ApplyMomentum": (2, 3, 1),
    "ApplyAdagrad ApplyAdagradV2 ApplyKerasMomentum": (2, 3, 2),
    "ApplyProximalAdagrad": (2, 5, 2),
    "ApplyAddSign ApplyPowerSign": (2, 6, 2),
    "AdamNoUpdateParam": (2, 8, 1),
    "ApplyFtrl": (3, 3, 1),
    "ApplyAdagradDA": (3, 3, 3),
    "ApplyRMSProp": (3, 4, 1),
    "AdamW": (3, 4, 3),
    "ApplyAdadelta": (3, 6, 3),
    "AdamWeightDecay FusedCastAdamWeightDecay ApplyAdaMax": (3, 8, 3),
    "Adam": (3, 9, 3),
    "Lamb": (3, 9, 1),
    "ApplyAdamW": (3, 10, 3),
    "ApplyCenteredRMSProp": (4, 4, 1),
    "ApplyAdamWithAmsgrad": (4, 7, 4),
    "ApplyAdamWithAmsgradV2": (4, 10, 4),
}.items():
    bind(names, update, states=Inputs(0, states), gradient=Input(gradient), results=results)
bind("ApplyAdagradDA", update, since=201, states=Inputs(0, 3), gradient=Input(3), results=1)

# The same for those whose gradient is followed by the rows that it is for.
for names, (states, gradient, results) in {
    "SparseApplyProximalGradientDescent": (1, 4, 1),
    "SparseApplyAdagrad SparseApplyAdagradV2": (2, 2, 2),
    "SparseApplyMomentum": (2, 3, 1),
    "SparseApplyProximalAdagrad FusedSparseProximalAdagrad": (2, 5, 2),
    "SparseApplyAdagradDA": (3, 3, 1),
    "SparseApplyFtrl SparseApplyFtrlV2 FusedSparseFtrl": (3, 3, 3),
    "SparseApplyRMSProp": (3, 4, 3),
    "SparseApplyAdadelta": (3, 5, 3),
    "FusedSparseAdam FusedSparseLazyAdam": (3, 9, 3),
    "SparseApplyCenteredRMSProp": (4, 8, 1),
}.items():
    bind(
        names, update, states=Inputs(0, states), gradient=Input(gradient), indices=Input(gradient + 1), results=results
    )
