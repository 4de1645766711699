from typing import Any

from shapelens import types
from shapelens.formats.mindir.operators import TABLE
from shapelens.formats.mindir.operators.layer_arguments import dtype_argument
from shapelens.rules import gradients
from shapelens.rules.gradients import to_shape
from shapelens.rules.math import linear_algebra
from shapelens.rules.math.linear_algebra import keep_matrices, solve
from shapelens.rules.math.promotion import accumulated
from shapelens.rules.sources import Attr, Input, Inputs

RIGHT_FIRST: dict[str, Any] = {"right": Input(0), "matrix": Input(1)}

bind = TABLE.binder("matrix")
bind(
    "Cholesky CholeskyGrad CholeskyInverse MatrixExp MatrixInverse MatrixInverseExt MatrixLogarithm MatrixPower",
    linear_algebra.of_square,
)
bind("MatrixDeterminant", linear_algebra.determinant)
bind("LogMatrixDeterminant", linear_algebra.signed_determinant)
bind("Trace", linear_algebra.trace)
bind("TraceExt", linear_algebra.trace, retype=accumulated)
bind(
    "TraceV2", linear_algebra.trace, first=Input(2), second=Input(3), dtype=dtype_argument(Input(4)), retype=accumulated
)
bind("TraceGrad TraceV2Grad", to_shape)
bind("Eig", linear_algebra.eigen, vectors=Input(1, "compute_v"), is_complex=True)
bind("SelfAdjointEig", linear_algebra.eigen, vectors=True)
bind("Eigh", linear_algebra.hermitian_eigen, vectors=Attr("compute_eigenvectors"))
bind("Svd", linear_algebra.singular_values, full=Input(1, "full_matrices"), vectors=Input(2, "compute_uv"))
bind("Qr", linear_algebra.qr, full=Input(1, "full_matrices"))
bind(
    "LinalgQr",
    linear_algebra.qr,
    full=Input(1).via(lambda mode: mode == 1),
    only_r=Input(1).via(lambda mode: mode == 2),
)
bind("Geqrf", linear_algebra.packed_factors)
bind("Lu", linear_algebra.packed_lu, dtype=dtype_argument(Attr("output_idx_type", default=types.INT32)))
bind("LuUnpack", linear_algebra.unpack_lu)
bind("LuUnpackGrad", gradients.of_each, pick=(0, 0), operands=Inputs(2, 3))
bind("Orgqr", linear_algebra.from_reflectors)
bind("Ormqr", keep_matrices, x=Input(2))
bind("TridiagonalMatMul", keep_matrices, x=Input(3))
bind("TridiagonalSolve", keep_matrices, x=Input(1))
bind("MatrixSolve MatrixTriangularSolve", solve)
bind("SolveTriangular", solve, takes_vectors=True)
bind("CholeskySolve LuSolve", solve, **RIGHT_FIRST)
bind("TriangularSolve", linear_algebra.solve_with_copy)
bind("Lstsq MatrixSolveLs", linear_algebra.least_squares)
bind("LstsqV2", linear_algebra.least_squares_in_full)
bind("LstsqV2Grad", gradients.of_each, operands=Inputs(1, 3))
