from shapelens.formats.onnx.operators import TABLE
from shapelens.rules.indexing import gathering, scattering
from shapelens.rules.sources import Attr

AXIS = Attr("axis")
COMBINES = Attr("reduction").via(lambda reduction: reduction != "none")

bind = TABLE.binder("indexing")
bind("Gather", gathering.gather, axis=AXIS)
bind("com.microsoft:TorchEmbedding", gathering.embed)
bind("GatherElements", gathering.gather_elements, axis=AXIS)
bind("GatherND com.microsoft:GatherND", gathering.gather_nd, batch_axes=Attr("batch_dims"))
bind("com.microsoft:GatherBlockQuantized", gathering.gather_quantised, axis=Attr("gather_axis"), bits=Attr("bits"))
bind("OneHot", gathering.one_hot, axis=AXIS, least=1)
bind("Scatter ScatterElements", scattering.scatter_elements, axis=AXIS, combines=COMBINES)
bind("ScatterND", scattering.scatter_nd, combines=COMBINES)
bind("TensorScatter", scattering.update_cache, axis=AXIS)
