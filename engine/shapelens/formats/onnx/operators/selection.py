from shapelens.formats.onnx.operators import TABLE
from shapelens.rules.nn import selection, sorting
from shapelens.rules.sources import Attr, Input

bind = TABLE.binder("indexing")

bind("TopK", sorting.top_k, k=Input(1, "k"), axis=Attr("axis"))
bind("NonZero", selection.non_zero, by_axis=True)
bind("Compress", selection.compress, axis=Attr("axis"))
bind("Unique", selection.unique, axis=Attr("axis"), flat_inverse=True, pick=(0, 2, 1, 2))
bind("com.microsoft:Unique", selection.unique)
