from shapelens.formats.lite.operators import TABLE
from shapelens.rules.math.reduction import summarise

bind = TABLE.binder("training")
# They change their weights in place, and give a placeholder.
bind("Adam AdamWeightDecay ApplyMomentum SGD Assign AssignAdd", summarise, shape=(1,))
