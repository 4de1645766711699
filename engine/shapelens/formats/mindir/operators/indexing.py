from typing import Any

from shapelens.formats.mindir.operators import TABLE
from shapelens.rules import creation, elementwise
from shapelens.rules.indexing import gathering, scattering
from shapelens.rules.sources import Attr, Input

ALONG: dict[str, Any] = {"axis": Input(1), "indices": Input(2), "updates": Input(3)}
REDUCES = Input(4, "reduction").via(lambda reduction: reduction not in (0, 3, "none", "update"))

bind = TABLE.binder("indexing")
bind("Gather GatherV2 SparseGatherV2", gathering.gather, axis=Input(2, "axis"), batch_axes=Input(3, "batch_dims"))
bind("IndexSelect", gathering.index_select)
bind("EmbeddingLookup", gathering.embed, checks=False)
bind("Embedding", gathering.embed, table=Input(1), indices=Input(0))
bind("EmbeddingDenseBackward", gathering.embedding_gradient)
bind("Take", gathering.take)
bind("GatherD", gathering.gather_elements, axis=Input(1), indices=Input(2))
bind("GatherDGrad", creation.fill_new, x=Input(1), shape=Attr("shape"))
bind("GatherDGradV2", elementwise.same)
bind("GatherNd GatherNdExt", gathering.gather_nd)
bind("Index InnerIndex", gathering.index)
bind("OneHot", gathering.one_hot, axis=Input(4, "axis"))
bind("OneHotExt", gathering.one_hot_classes, axis=Input(4))
bind("SequenceMask", gathering.length_mask)
bind("UnravelIndex", gathering.unravel)

bind("ScatterNd", scattering.scatter_into_zeros, shape=Input(2, "shape"))
bind("ScatterNdUpdate TensorScatterUpdate", scattering.scatter_nd)
bind("ScatterUpdate", scattering.scatter_rows)
for combination in ("Add", "Sub", "Mul", "Div", "Min", "Max"):
    bind(f"ScatterNd{combination} TensorScatter{combination}", scattering.scatter_nd, combines=True)
    bind(f"Scatter{combination}", scattering.scatter_rows, combines=True)
bind("ScatterNonAliasingAdd", scattering.scatter_nd, combines=True)
bind("InplaceUpdateV2", scattering.scatter_rows)
bind("InplaceUpdate", scattering.scatter_rows, indices=Attr("indices"), updates=Input(1))
bind("InplaceAdd InplaceSub", scattering.scatter_rows, indices=Attr("indices"), updates=Input(1), combines=True)
bind("IndexAdd InplaceIndexAdd", scattering.scatter_rows, axis=Attr("axis"), combines=True)
bind("IndexAddExt InplaceIndexAddExt", scattering.scatter_rows, combines=True, **ALONG)
bind("InplaceIndexCopy", scattering.scatter_rows, **ALONG)
bind("TensorScatterElements", scattering.scatter_elements, axis=Input(3, "axis"), combines=REDUCES)
bind("ScatterAddWithAxis", scattering.scatter_elements, axis=Attr("axis"), combines=True)
bind(
    "Scatter InplaceScatterSrc InplaceScatterSrcReduce",
    scattering.scatter_elements,
    combines=REDUCES,
    allows_spare=True,
    **ALONG,
)
bind("ScatterAddExt InplaceScatterAdd", scattering.scatter_elements, combines=True, allows_spare=True, **ALONG)
bind(
    "ScatterValue InplaceScatterValue InplaceScatterValueReduce",
    scattering.scatter_number,
    axis=Input(1),
    indices=Input(2),
)
bind("IndexFill IndexFillScalar IndexFillTensor InplaceIndexFillScalar InplaceIndexFillTensor", scattering.fill_rows)
bind("IndexPut", scattering.put, values=Input(1), indices=Input(2), combines=Attr("accumulate"))
bind("InplaceIndexPut InnerInplaceIndexPut", scattering.put, combines=Input(3))
bind("InplacePut", scattering.put_flat, combines=Input(3))
bind("MaskedScatter InplaceMaskedScatter", scattering.fill_masked)
bind("DynamicStitch", scattering.stitch)
