from typing import Any

from shapelens.formats.mindir.operators import TABLE
from shapelens.formats.mindir.operators.layer_arguments import dtype_argument
from shapelens.rules import elementwise, gradients
from shapelens.rules.nn import bins, selection, sorting
from shapelens.rules.sources import Attr, Input, Inputs
from shapelens.types import INT32

bind = TABLE.binder("indexing")

bind("Sort", sorting.sort, axis=Attr("axis"), index_dtype=INT32)
bind("SortExt", sorting.sort, axis=Input(1))
bind("ArgSort", sorting.sort, axis=Input(1), pick=(1,))
bind("TopK", sorting.top_k, least=1, index_dtype=INT32)
bind("TopkExt", sorting.top_k, axis=Input(2))
bind("Kthvalue", sorting.kth_value)
bind("NthElement", sorting.nth_element)
bind("InTopK", sorting.in_top_k)
bind("SearchSorted", sorting.search_sorted, dtype=dtype_argument(Input(3, "dtype")))
bind("LowerBound UpperBound", sorting.search_sorted, dtype=dtype_argument(Attr("out_type")))
bind("Bucketize", elementwise.unary, dtype=INT32)

bind("NonZero", selection.non_zero)
bind("InnerNonZero", selection.non_zero, by_axis=True)
bind("NonZeroExt", selection.non_zero_each)
bind("MaskedSelect", selection.masked_select)
bind("MaskedSelectGrad", gradients.alike, operands=Inputs(), each=0, pick=(0,))
bind("ComputeAccidentalHits", selection.accidental_hits)
bind("ComputeAccidentalHits", selection.accidental_hits, since=203, row_dtype=INT32)
bind("ListDiff", selection.difference, index_dtype=dtype_argument(Attr("out_idx")))
bind("RaggedRange", selection.ragged_range, ends=Inputs(), dtype=dtype_argument(Attr("Tsplits")))

bind("Unique", selection.unique, index_dtype=None, flat_inverse=True, pick=(0, 1))
bind("UniqueWithPad", gradients.alike, operands=Inputs(), pick=(0, 0))
bind("InnerUnique", selection.unique, gives_inverse=Input(2), pick=(0, 1))
bind("Unique2", selection.unique, gives_counts=Input(3), left_out=())
bind("UniqueDim", selection.unique, axis=Input(3))
CONSECUTIVE: dict[str, Any] = {
    "gives_inverse": Input(1, "return_idx"),
    "gives_counts": Input(2, "return_counts"),
    # As an attribute, an axis of 1000 means none.
    "axis": Input(3, "axis").via(lambda axis: None if axis == 1000 else axis),
    "consecutive": True,
}
bind("UniqueConsecutive", selection.unique, index_dtype=INT32, **CONSECUTIVE)
bind("UniqueConsecutive", selection.unique, since=205, left_out=(), **CONSECUTIVE)

bind = TABLE.binder("reduction")
bind("Histogram", bins.histogram, bins=Attr("bins"), dtype=INT32)
bind("Histogram", bins.histogram_in_kind, since=203, bins=Attr("bins"))
bind("HistogramFixedWidth", bins.histogram, bins=Attr("nbins"), dtype=INT32)
bind("HistcExt", bins.histogram)
bind("Bincount", bins.count_into)
bind("BincountExt", bins.count_each)
