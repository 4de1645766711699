from shapelens.formats.lite.dtypes import dtype_of
from shapelens.formats.lite.operators import TABLE
from shapelens.rules import creation, elementwise
from shapelens.rules.sources import Attr, Computed, Input
from shapelens.types import FLOAT32, INT32

bind = TABLE.binder("creation")
bind("Fill", creation.fill, value=Input(0), shape=Input(1))
bind("FillV2", creation.fill)
bind("ConstantOfShape", creation.fill, value=Attr("value", default=0.0), dtype=Attr("data_type").via(dtype_of))
bind("ZerosLike", creation.fill_like, value=Attr(default=0))
bind("OnesLike", creation.fill_like, value=Attr(default=1))
bind(
    "Range",
    creation.arange,
    start=Computed(lambda node: node.inputs[0] if len(node.inputs) == 3 else node.op.attributes["start"]),
    stop=Input(1, "limit"),
    step=Input(2, "delta"),
    dtype=Computed(lambda node: None if len(node.inputs) == 3 else INT32),
)
bind("LinSpace", creation.spaced)
bind("UniformReal RandomStandardNormal", creation.shaped)
bind("RandomNormal", elementwise.same, dtype=FLOAT32)
