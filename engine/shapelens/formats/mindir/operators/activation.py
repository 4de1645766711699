from shapelens.formats.mindir.operators import TABLE
from shapelens.formats.mindir.operators.layer_arguments import dtype_argument
from shapelens.rules import elementwise, gradients
from shapelens.rules.elementwise import unary
from shapelens.rules.math import activations, arithmetic, elements
from shapelens.rules.math.promotion import first, promoted, promoted_to_float
from shapelens.rules.sources import Input, Inputs

TWO = Inputs(0, 2)

bind = TABLE.binder("activation")
bind("ReLU6 ReLUV3 CeLU Elu EluExt SeLU SeLUExt LeakyReLUExt Hardtanh Threshold HShrink SoftShrink", unary)
bind("GeLU Gelu GeluExt FastGeLU FastGelu HSigmoid HSwish SiLU Mish MishExt Softplus SoftplusExt Softsign", unary)
bind("InplaceElu InplaceHardtanh InplaceReLU InplaceSiLU InplaceSigmoid InplaceTanh InplaceThreshold", unary)
bind("Sigmoid Tanh", arithmetic.apply, operands=Inputs(), typing=promoted_to_float)
bind("ReLU", arithmetic.apply, operands=Inputs(), operation=elements.RELU)
bind("LogSigmoid", activations.with_buffer)
bind("PReLU", activations.channel_slope)
bind("GLU Swiglu", activations.gate_halves, axis=Input(1, "axis"))
bind("Softmax LogSoftmax", activations.softmax, axes=Input(1, "axis"))
bind("LogSoftmaxExt", activations.softmax, axes=Input(1), dtype=dtype_argument(Input(2)))

bind(
    "ReluGrad ReLU6Grad EluGradExt SeluGrad HSigmoidGrad HSwishGrad SoftplusGradExt",
    elementwise.equal_operands,
    operands=TWO,
)
bind("EluGrad LeakyReLUGradExt HardtanhGrad ThresholdGrad GeLUGrad GeluGradExt FastGeLUGrad MishGradExt", unary)
bind("SoftplusGrad SigmoidGrad TanhGrad LogSigmoidGrad ReluGradV2", unary)
bind("SiLUGrad", arithmetic.apply, operands=TWO, typing=promoted)
bind("SoftmaxGrad SoftmaxBackward", arithmetic.apply, operands=TWO, typing=first, each=activations.SOFTMAX_FLOPS)
bind("LogSoftmaxGrad", activations.softmax, x=Input(1))
bind("HShrinkGrad SoftShrinkGrad", unary, x=Input(1))
bind("GluGrad SwigluGrad", gradients.of_gate, axis=Input(2, "axis"))
bind("PReLUGrad", gradients.of_each, operands=Inputs(1, 3))
