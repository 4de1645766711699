from shapelens.formats.mindir.operators import TABLE
from shapelens.formats.mindir.operators.layer_arguments import dtype_argument
from shapelens.rules.elementwise import unary
from shapelens.rules.math import activations, arithmetic, elements
from shapelens.rules.math.promotion import promoted_to_float
from shapelens.rules.sources import Input, Inputs

bind = TABLE.binder("activation")
bind("ReLU6 ReLUV3 CeLU Elu EluExt SeLU SeLUExt LeakyReLUExt Hardtanh Threshold HShrink SoftShrink", unary)
bind(
    "GeLU Gelu GeluExt NpuGelu FastGeLU FastGelu HSigmoid HSwish SiLU Mish MishExt Softplus SoftplusExt Softsign", unary
)
bind("InplaceElu InplaceHardtanh InplaceReLU InplaceSiLU InplaceSigmoid InplaceTanh InplaceThreshold", unary)
bind("Sigmoid Tanh", arithmetic.apply, operands=Inputs(), typing=promoted_to_float)
bind("ReLU", arithmetic.apply, operands=Inputs(), operation=elements.RELU)
bind("LogSigmoid", activations.with_buffer)
bind("PReLU", activations.channel_slope)
bind("GLU Swiglu", activations.gate_halves, axis=Input(1, "axis"))
bind("Softmax LogSoftmax", activations.softmax, axes=Input(1, "axis"))
bind("LogSoftmaxExt", activations.softmax, axes=Input(1), dtype=dtype_argument(Input(2)))

bind(
    "ReluGrad ReLU6Grad EluGrad EluGradExt SeluGrad LeakyReLUGradExt HardtanhGrad ThresholdGrad HShrinkGrad "
    "SoftShrinkGrad GeLUGrad GeluGradExt FastGeLUGrad HSigmoidGrad HSwishGrad SiLUGrad MishGradExt SoftplusGrad "
    "SoftplusGradExt SigmoidGrad TanhGrad LogSigmoidGrad ReluGradV2",
    unary,
)
bind("SoftmaxGrad SoftmaxBackward LogSoftmaxGrad", activations.softmax)
bind("GluGrad SwigluGrad", unary, x=Input(1))
bind("PReLUGrad", activations.gradients_of, operands=Inputs(1, 3))
