from shapelens.formats.lite.operators import TABLE
from shapelens.rules.math.optimisers import assign
from shapelens.rules.math.reduction import summarise

bind = TABLE.binder("training")
# They change their weights in place, and give a placeholder.
bind("Adam AdamWeightDecay ApplyMomentum SGD Assign", summarise, shape=(1,))
bind("AssignAdd", assign, flops=1)
