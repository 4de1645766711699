from shapelens.formats.onnx.operators import TABLE
from shapelens.rules import gradients
from shapelens.rules.math import optimisers
from shapelens.rules.sources import Computed, Inputs

DOMAIN = "ai.onnx.preview.training"

bind = TABLE.binder("training")
bind(f"{DOMAIN}:Adagrad {DOMAIN}:Momentum", optimisers.update_many, operands=Inputs(2), states=2)
bind(f"{DOMAIN}:Adam", optimisers.update_many, operands=Inputs(2), states=3)
bind(f"{DOMAIN}:Gradient", gradients.of_each, operands=Computed(lambda node: node.inputs[: node.outputs]))
