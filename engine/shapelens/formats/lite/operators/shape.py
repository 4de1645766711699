from shapelens.formats.lite.dtypes import dtype_of
from shapelens.formats.lite.operators import TABLE
from shapelens.rules import effects, sequences, shapes
from shapelens.rules.layout import splitting
from shapelens.rules.sources import Attr, Input
from shapelens.types import INT32

ELEMENT = Attr("element_dtype", "data_type").via(dtype_of)

bind = TABLE.binder("shape")
bind("Shape", shapes.shape_of, dtype=INT32)
bind("Size", shapes.size_of, dtype=INT32)
bind("Rank", shapes.rank_vector)
bind("InvertPermutation", shapes.inverse_permutation)
bind("Assert", effects.check, result=Input(-1))
bind("TensorList", sequences.unknown_list)
bind("TensorListFromTensor", splitting.as_list)
bind("TensorListReserve", sequences.reserve, dtype=ELEMENT)
bind("TensorListGetItem", sequences.read, dtype=ELEMENT)
bind("TensorListSetItem", sequences.set_item, grows=True)
bind("TensorListStack", sequences.stack_list, count=Attr("num_elements"), dtype=ELEMENT)
bind(
    "TensorArray", sequences.reserve, shape=Attr("element_shape", default=()), count=Input(0, default=0), dtype=ELEMENT
)
bind("TensorArrayRead", sequences.read)
bind("TensorArrayWrite", sequences.set_item, grows=True)
