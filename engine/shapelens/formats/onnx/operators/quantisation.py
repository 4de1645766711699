from typing import Any

from shapelens import types
from shapelens.formats.onnx.dtypes import dtype_of
from shapelens.formats.onnx.operators import TABLE
from shapelens.rules.math import casting, quantisation
from shapelens.rules.sources import Attr, Computed, Source, dtype_of_input

SCALES: dict[str, Any] = {"axis": Attr("axis"), "block": Attr("block_size")}


def _stated_or(fallback: Source) -> Source:
    return Computed(lambda node: dtype_of(node.op.attributes.get("output_dtype", 0)) or fallback.find(node))


bind = TABLE.binder("quantisation")
bind("Cast", casting.cast, dtype=Attr("to").via(dtype_of))
bind("CastLike", casting.cast_like)
bind(
    "QuantizeLinear com.microsoft:QuantizeLinear",
    quantisation.rescale,
    dtype=_stated_or(dtype_of_input(2, types.UINT8)),
    **SCALES,
)
bind(
    "DequantizeLinear com.microsoft:DequantizeLinear",
    quantisation.rescale,
    dtype=_stated_or(dtype_of_input(1)),
    **SCALES,
)
bind("DynamicQuantizeLinear", quantisation.quantise_by_range)
bind("DequantizePacked", quantisation.unpack, shape=Attr("shape"), dtype=Attr("output_dtype").via(dtype_of))
