from shapelens.formats.onnx.operators import TABLE
from shapelens.rules import elementwise
from shapelens.rules.elementwise import unary
from shapelens.rules.math import activations, arithmetic, elements
from shapelens.rules.sources import Attr, Input, Inputs

bind = TABLE.binder("activation")
bind("Celu Elu Gelu HardSigmoid HardSwish LeakyRelu Mish Selu Shrink Sigmoid Softplus Softsign Swish Tanh", unary)
bind("ThresholdedRelu ParametricSoftplus ScaledTanh", unary)
bind("Relu", arithmetic.apply, operands=Inputs(), operation=elements.RELU)
bind("PRelu", activations.stretched_slope)
bind("GeGLU SwiGLU", elementwise.equal_operands, operands=Inputs())
bind("Softmax LogSoftmax Hardmax", activations.softmax, axes=Attr("axis", default=1))
bind("Softmax LogSoftmax Hardmax", activations.softmax, since=13, axes=Attr("axis"))

bind("com.microsoft:Gelu com.microsoft:QuickGelu com.microsoft:ScaledSiLU com.microsoft:QOrderedGelu", unary)
bind("com.microsoft:QLinearSigmoid com.microsoft:QLinearLeakyRelu", unary)
bind("com.microsoft:BiasGelu com.microsoft:FastGelu", activations.biased_activation)
bind("com.microsoft:BiasSplitGelu", activations.gate_halves, bias=Input(1))
bind("com.microsoft:SwiGLU", activations.gate)
bind("com.microsoft:QLinearSoftmax com.microsoft:BiasSoftmax", activations.softmax, axes=Attr("axis"))
