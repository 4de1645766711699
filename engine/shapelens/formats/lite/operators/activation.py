from shapelens.formats.lite.operators import TABLE
from shapelens.rules.elementwise import unary
from shapelens.rules.math import activations
from shapelens.rules.sources import Attr

bind = TABLE.binder("activation")
bind("Activation ActivationGrad Elu LeakyRelu PReLUFusion", unary)
bind("Softmax LogSoftmax", activations.softmax, axes=Attr("axis"))
bind("GLU", activations.gate_halves, axis=Attr("axis"))
