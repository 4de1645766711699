from shapelens.formats.lite.operators import TABLE
from shapelens.rules.indexing import gathering, scattering
from shapelens.rules.sources import Attr, Input

bind = TABLE.binder("indexing")
bind("Gather", gathering.gather, axis=Input(2))
bind("GatherD", gathering.gather_elements, axis=Input(1), indices=Input(2))
bind("GatherNd", gathering.gather_nd)
bind("EmbeddingLookupFusion", gathering.gather, indices=Input(-1))
bind("HashtableLookup", gathering.look_up, values=Input(2))
bind("OneHot", gathering.one_hot, axis=Attr("axis"))
bind("ScatterElements", scattering.scatter_elements, axis=Attr("axis"))
bind("ScatterNd", scattering.scatter_into_zeros)
bind("ScatterNdUpdate", scattering.scatter_nd)
bind("TensorScatterAdd", scattering.scatter_nd, combines=True)
