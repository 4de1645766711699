from shapelens.formats.lite.operators import TABLE
from shapelens.rules.nn import collectives, selection, sparse
from shapelens.rules.sources import Attr, Input, Inputs
from shapelens.types import INT32

bind = TABLE.binder("indexing")
bind("TopKFusion", selection.top_k, axis=Attr("axis"), index_dtype=INT32)
bind("NonZero", selection.non_zero, by_axis=True, dtype=INT32)
bind("Unique", selection.unique, index_dtype=INT32, pick=(0, 1))
bind("RaggedRange", selection.ragged_range, ends=Inputs())
bind("SparseToDense", sparse.to_dense, values=Input(2))
bind("SparseReshape", sparse.reshape_entries, shape=Input(2))
bind("SparseFillEmptyRows", sparse.fill_empty_rows)

bind = TABLE.binder("reduction")
bind("UnsortedSegmentSum", sparse.reduce_segments, count=Input(2))
bind("SparseSegmentSum", sparse.reduce_picked_segments)

bind = TABLE.binder("communication")
bind("AllGather", collectives.gather, devices=Attr("rank_size"))
bind("ReduceScatter", collectives.scatter, devices=Attr("rank_size"))
