from typing import Any

from shapelens import types
from shapelens.formats.mindir.operators import TABLE
from shapelens.formats.mindir.operators.layer_arguments import dtype_argument
from shapelens.rules import gradients
from shapelens.rules.math import matrix
from shapelens.rules.math.einsum import einsum
from shapelens.rules.math.matrix import matmul
from shapelens.rules.math.promotion import widening_int8
from shapelens.rules.sources import Attr, Input, Inputs, dtype_of_input

TRANSPOSED: dict[str, Any] = {"transpose_a": Input(2, "transpose_a"), "transpose_b": Input(3, "transpose_b")}
ADDED_TO: dict[str, Any] = {"bias": Input(0), "a": Input(1), "b": Input(2)}
NO_AXIS = -65530

bind = TABLE.binder("matrix")
# In later releases a product of int8 is int32 on some devices and int8 on others, and the file names no device.
for since, typing in ((0, widening_int8(types.INT32)), (203, widening_int8(None))):
    bind("MatMul", matmul, since=since, ranks=(2, 2), typing=typing, **TRANSPOSED)
    bind("BatchMatMul", matmul, since=since, least_rank=2, typing=typing, **TRANSPOSED)
bind("MatMulExt", matmul)
bind("Mm", matmul, ranks=(2, 2))
bind("Mv", matmul, ranks=(2, 1))
bind("Dot", matmul, ranks=(1, 1))
bind("BatchMatMulExt", matrix.batch_matmul)
bind("Addmm InplaceAddmm", matmul, ranks=(2, 2), dtype=dtype_of_input(0), **ADDED_TO)
bind("Addmv", matmul, ranks=(2, 1), **ADDED_TO)
bind("Baddbmm", matrix.batch_matmul, **ADDED_TO)
bind("Addbmm", matrix.batch_matmul, summed=True, **ADDED_TO)
bind("InplaceMatmulAdd", matmul, transpose_a=True, bias=Input(2), dtype=dtype_of_input(2))
bind("Dense", matrix.dense, bias=Input(2))
bind("Outer Ger", matrix.outer)
bind("Cross", matrix.cross, axis=Input(2, "dim").via(lambda axis: None if axis == NO_AXIS else axis))
bind("Cdist", matrix.distances)
bind("Pdist", matrix.pairwise_distances)
bind("CdistGrad PdistGrad", gradients.of_each, pick=(0,), operands=Inputs(1, 2))
bind("Einsum", einsum, equation=Attr("equation"), scalar=(1,))
bind("QuantMatmul", matmul, bias=Input(5), dtype=dtype_argument(Input(6, default=types.INT8)))
bind("EinsumExt", einsum, operands=Input(1), equation=Input(0))
bind("EinsumGrad", gradients.of_each)
bind("TransposeBatchMatmulTranspose", matrix.matmul_between_transposes)
bind(
    "QuantBatchMatmul",
    matmul,
    bias=Input(4),
    transpose_a=Input(6),
    transpose_b=Input(7),
    dtype=dtype_argument(Input(8)),
)
bind(
    "WeightQuantBatchMatmul",
    matrix.dequantising_matmul,
    output_scale=Input(4),
    bias=Input(6),
    transpose_a=Input(7),
    transpose_b=Input(8),
)
