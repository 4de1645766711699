from shapelens.formats.onnx.dtypes import dtype_of
from shapelens.formats.onnx.operators import TABLE
from shapelens.rules import creation, elementwise, sampling
from shapelens.rules.sources import Attr, Input

DTYPE = Attr("dtype").via(dtype_of)

bind = TABLE.binder("creation")
bind("ConstantOfShape", creation.fill, value=Attr("value", default=0.0))
bind("EyeLike", creation.eye_like, dtype=DTYPE)
bind("Range com.microsoft:Range", creation.arange, step=Input(2, default=1))
bind("RandomNormal RandomUniform", creation.shaped, shape=Attr("shape"), dtype=DTYPE)
bind("RandomNormalLike RandomUniformLike Bernoulli", elementwise.same, dtype=DTYPE)
bind("Multinomial", sampling.categories, count=Attr("sample_size"), dtype=DTYPE)
