from typing import Any

from shapelens import types
from shapelens.formats.onnx.dtypes import dtype_of
from shapelens.formats.onnx.operators import TABLE
from shapelens.rules.math import linear_algebra, matrix, spectral
from shapelens.rules.math.einsum import einsum
from shapelens.rules.sources import Attr, Computed, Input, Inputs, Source, attributes, dtype_of_input

TRANSPOSED: dict[str, Any] = {"transpose_a": Attr("transA", default=0), "transpose_b": Attr("transB", default=0)}
PACKED: dict[str, Any] = {"inner": Attr("K"), "columns": Attr("N")}
OUTPUT_DTYPE = Attr("output_datatype").via(dtype_of)
SPECTRUM: dict[str, Any] = {"length": Input(1), "inverse": Attr("inverse"), "onesided": Attr("onesided")}


def _when_transposed(name: str, otherwise: str) -> Source:
    return Computed(lambda node: node.op.attributes[name if node.op.attributes.get("transB", 1) else otherwise])


bind = TABLE.binder("matrix")
bind("MatMul", matrix.matmul)
bind("Gemm com.microsoft:FusedGemm", matrix.gemm, **TRANSPOSED)
bind("Gemm", matrix.gemm, since=29, any_rank=True, **TRANSPOSED)
bind("MatMulInteger com.microsoft:MatMulInteger16", matrix.matmul, dtype=types.INT32)
bind("QLinearMatMul", matrix.matmul, b=Input(3), dtype=dtype_of_input(7))
bind("Einsum", einsum, operands=Inputs(), equation=Attr("equation"))
bind("Det", linear_algebra.determinant)

bind("DFT", spectral.transform_pairs, axis=Attr("axis", default=1), **SPECTRUM)
bind("DFT", spectral.transform_pairs, since=20, axis=Input(2, default=-2), **SPECTRUM)
bind("STFT", spectral.short_time_pairs, onesided=Attr("onesided"))
bind("BlackmanWindow HammingWindow HannWindow", spectral.window, dtype=OUTPUT_DTYPE)
bind("MelWeightMatrix", spectral.mel_weights, dtype=OUTPUT_DTYPE)

bind(
    "com.microsoft:FusedMatMul com.microsoft:TransposeMatMul com.microsoft:FusedMatMulActivation",
    matrix.permuted_matmul,
    batch_second_a=Attr("transBatchA"),
    batch_second_b=Attr("transBatchB"),
    **TRANSPOSED,
)
bind("com.microsoft:GemmFastGelu", matrix.matmul, bias=Input(2))
bind(
    "com.microsoft:GemmFloat8",
    matrix.matmul,
    bias=Input(2),
    ranks=(2, 2),
    dtype=Attr("dtype", default=1).via(dtype_of),
    **TRANSPOSED,
)
bind(
    "com.microsoft:QGemm",
    matrix.matmul,
    b=Input(3),
    bias=Input(6),
    ranks=(2, 2),
    dtype=dtype_of_input(8, types.FLOAT32),
    **TRANSPOSED,
)
bind("com.microsoft:MatMulIntegerToFloat", matrix.matmul, bias=Input(6), dtype=dtype_of_input(2))
bind("com.microsoft:DynamicQuantizeMatMul", matrix.matmul, bias=Input(4), dtype=dtype_of_input(0))
bind("com.microsoft:MatMulBlockQuantizedFp8Weight", matrix.dense, bias=Input(4))
bind("com.microsoft:MatMulNBits", matrix.packed_matmul, bias=Input(5), **PACKED)
bind("com.microsoft:MatMulPacked com.microsoft:MatMulNBitsQLoRA", matrix.packed_matmul, **PACKED)
bind(
    "com.microsoft:MatMulBnb4",
    matrix.packed_matmul,
    inner=_when_transposed("K", "N"),
    columns=_when_transposed("N", "K"),
)
bind("com.microsoft:MatMulNBitsMlp", matrix.projections, pick=(0, 2), inner=Attr("K"), widths=attributes("N", "N"))
bind("com.microsoft:MatMulNBitsQkv", matrix.projections, inner=Attr("K"), widths=attributes("Nq", "Nkv", "Nkv"))
bind("com.microsoft:CDist", matrix.distances)
bind("com.microsoft:Inverse", linear_algebra.of_square)
bind("com.microsoft:Rfft", spectral.real_to_pairs)
bind("com.microsoft:Irfft", spectral.pairs_to_real)
