from shapelens.formats.lite.dtypes import dtype_of
from shapelens.formats.lite.operators import TABLE
from shapelens.rules.elementwise import unary
from shapelens.rules.math import casting
from shapelens.rules.math.quantisation import AFFINE_FLOPS
from shapelens.rules.sources import Attr, Input

bind = TABLE.binder("quantisation")
bind("Cast", casting.cast, dtype=Input(1).via(lambda ids: dtype_of(ids[0] if isinstance(ids, tuple) else ids)))
bind("QuantDTypeCast DynamicQuant", unary, dtype=Attr("dst_t", "dst_type").via(dtype_of), each=AFFINE_FLOPS)
bind("FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel", unary, each=2 * AFFINE_FLOPS)
