from shapelens.formats.lite.operators import TABLE
from shapelens.rules import creation
from shapelens.rules.nn import bins, collectives, selection, sorting, sparse
from shapelens.rules.sources import Attr, Input, Inputs
from shapelens.types import INT32

bind = TABLE.binder("indexing")
bind("TopKFusion", sorting.top_k, axis=Attr("axis"), index_dtype=INT32)
bind("NonZero", selection.non_zero, by_axis=True, dtype=INT32)
bind("Unique", selection.unique, index_dtype=INT32, pick=(0, 1))
bind("RaggedRange", selection.ragged_range, ends=Inputs())
bind("SparseToDense", creation.fill_new, x=Input(2))
bind("SparseReshape", sparse.reshape_entries, shape=Input(2))
bind("SparseFillEmptyRows", sparse.fill_empty_rows)

bind = TABLE.binder("reduction")
bind("UnsortedSegmentSum", bins.reduce_segments, count=Input(2))
bind("SparseSegmentSum", bins.reduce_picked_segments)

bind = TABLE.binder("communication")
bind("AllGather", collectives.gather, devices=Attr("rank_size"))
bind("ReduceScatter", collectives.scatter, devices=Attr("rank_size"))
