import pytest

from shapelens import types
from shapelens.ir.values import U_MONAD, Constant, Scalar
from shapelens.symbolic import symbol
from tests.graphs import needs, result

SIZE = Scalar(types.INT64, symbol("n"))
OLD = {"version": 200}
SUM, NONE = 0, 2


@pytest.mark.parametrize(
    ("op", "operands", "options", "wanted"),
    [
        ("BCEWithLogitsLoss", ["float16[n,3]", "n,3"], {}, "float32[]"),
        ("BCEWithLogitsLoss", ["n,3", "float16[n,3]"], {}, "float16[]"),
        ("BCEWithLogitsLoss", ["float16[n,3]", "n,3"], OLD, "float16[]"),
        ("SmoothL1Loss", ["float16[n,3]", "n,3"], {}, "n,3"),
        ("SiLUGrad", ["float16[n]", "n"], {}, "n"),
        ("Addmm", ["float16[4]", "n,3", "3,4"], {}, "float16[n,4]"),
        ("Baddbmm", ["4", "float16[b,n,3]", "float16[b,3,4]"], {}, "b,n,4"),
        ("Median", ["5,4"], {"global_median": True, "keep_dims": True}, "(float32[]; int64[])"),
        ("Median", ["5,4"], {"global_median": False, "keep_dims": True, "axis": -1}, "(5,1; int64[5,1])"),
        ("Add", ["uint8[n]", "int8[1]"], {}, "int16[n]"),
        ("Muls", ["float16[n]", 2.5], {}, "float16[n]"),
        ("Muls", ["int32[n]", 2.5], {}, "n"),
        ("Muls", ["bool[n]", 2], {}, "int64[n]"),
        ("Mul", ["int32[n]", "int64[]"], {}, "int32[n]"),
        ("FmodTensor", ["int32[n]", "int64[]"], {}, "int64[n]"),
        ("Div", ["int32[n]", "int32[n]"], {}, "n"),
        ("Div", ["int32[n]", "int32[n]"], OLD, "int32[n]"),
        ("DivMods", ["int64[1]=-7", 2, 1], {}, "int64[1]=-3"),
        ("DivMods", ["int64[1]=-7", 2, 2], {}, "int64[1]=-4"),
        ("SubScalar", ["int64[1]=n", 2, 3], {}, "int64[1]=n - 6"),
        ("Sqrt", ["int32[n]"], {}, "n"),
        ("Abs", ["complex64[n]"], {}, "complex64[n]"),
        ("ComplexAbs", ["complex128[n]"], {}, "float64[n]"),
        ("InplaceAddExt", ["n,3", "3", 1, U_MONAD], {}, "n,3"),
        ("MaskedFill", ["float16[3]", "bool[n,3]", 1.0], {}, "float16[n,3]"),
        ("Cast", ["n", 42], {}, "float16[n]"),
        ("Cast", [SIZE, types.INT32], OLD, "int32[]=n"),
        ("ScalarToTensor", [SIZE, None], {}, "int64[]=n"),
        ("ScalarFloorDiv", [SIZE, 2], {}, "n//2"),
        ("scalar_lt", [SIZE, 0], OLD, "false"),
        ("BiasAdd", ["n,c,h,w", "8", 0], {}, "n,8,h,w"),
        ("BiasAdd", ["n,h,w,c", "8"], OLD | {"data_format": "NHWC"}, "n,h,w,8"),
        ("GLU", ["n,8", -1], {}, "n,4"),
        ("ReduceSum", ["n,3", (), False, False], {}, "float32[]"),
        ("ReduceSum", ["n,3", (), False, True], {}, "n,3"),
        ("ReduceMean", ["n,3", -1], OLD | {"keep_dims": True}, "n,1"),
        ("SumExt", ["bool[n,3]", (1,), False, None], {}, "int64[n]"),
        ("CumsumExt", ["int32[n]", 0, None], {}, "int32[n]"),
        ("ArgMaxExt", ["n,3", None, True], {}, "int64[]"),
        ("ArgMaxWithValue", ["n,3", 1, False], {}, "(int64[n]; n)"),
        ("ArgMaxWithValue", ["n,3"], OLD | {"axis": 1}, "(int32[n]; n)"),
        ("VarMean", ["n,3", (1,), 1, True], {}, "(n,1; n,1)"),
        ("MSELossExt", ["n,1", "3", NONE], {}, "n,3"),
        ("NLLLoss", ["n,5", "int32[n]", "5", SUM, -100], {}, "(float32[]; float32[])"),
        ("NLLLoss", ["n,5", "int32[n]", "5"], OLD | {"reduction": "none"}, "(n; float32[])"),
        ("MatMul", ["n,8", "4,8", False, True], {}, "n,4"),
        ("MatMul", ["int8[n,8]", "int8[8,4]"], OLD, "int32[n,4]"),
        ("MatMul", ["int8[n,8]", "int8[8,4]", False, False], {}, "unknown[n,4]"),
        ("MatMul", ["float32[*]", "8,4", False, False], {}, "?,4"),
        ("Dense", ["b,n,8", "4,8", "4"], {}, "b,n,4"),
        ("Addbmm", ["4", "b,n,8", "b,8,4", 1, 1], {}, "n,4"),
        ("EinsumExt", [Constant("bij,bjk"), ("b,n,8", "b,8,4")], {}, "n,4"),
        ("Svd", ["b,5,3", False, True], {}, "(b,3; b,5,3; b,3,3)"),
        ("Qr", ["m,n", False], {}, "(m,min(m, n); min(m, n),n)"),
        ("RFFT2", ["b,h,w", None, (-2, -1), None], {}, "complex64[b,h,w//2 + 1]"),
        ("IRFFT", ["complex128[b,n]", None, -1, None], {}, "float64[b,2*n - 2]"),
        ("FusedAdaFactor", [""] * 6 + ["3,4"] * 3 + ["3", "4", "1"], {}, "(3,4)"),
        ("Adam", ["3,4"] * 3 + [""] * 6 + ["3,4", U_MONAD], {}, "(3,4; 3,4; 3,4)"),
        ("SparseApplyMomentum", ["9,4", "9,4", "", "n,4", "int32[n]", ""], {}, "9,4"),
    ],
)
def test_result(op, operands, options, wanted):
    assert result("mindir", op, *operands, **options) == wanted


@pytest.mark.parametrize(
    ("op", "operands", "message"),
    [
        ("BiasAdd", ["2,3", "4", 0], "the bias has 4 values for 3 channels"),
        ("AddN", [("2,3", "3")], "input 1 has shape [3], but must have [2,3]"),
        ("InplaceMul", ["3", "2,3"], "an operand has shape [2,3], which does not broadcast to [3]"),
        ("BatchMatMulExt", ["2,3,4", "1,4,5"], "the operands hold 2 and 1 matrices"),
        ("Assign", ["2,3", "3,2"], "the new value has shape [3,2], but must have [2,3]"),
        ("Cholesky", ["2,3", False], "the matrix must be square, but is 2 by 3"),
        ("Lu", ["2,3"], "the matrix must be square, but is 2 by 3"),
        ("KLDivLossGrad", ["", "3,10", "3,5"], "an operand has shape [3,5], but must have [3,10]"),
        ("ScalarMod", [SIZE, 0], "the divisor is 0"),
    ],
)
def test_error(op, operands, message):
    assert result("mindir", op, *operands) == f"error: {message}"


@pytest.mark.parametrize(
    ("op", "operands", "contract"),
    [
        ("Swiglu", ["n,c", -1], ["c % 2 == 0"]),
        ("PReLU", ["n,c,w", "8"], ["c == 8"]),
        ("SoftmaxCrossEntropyWithLogits", ["n,c", "n,10"], ["c == 10"]),
    ],
)
def test_contract(op, operands, contract):
    assert needs("mindir", op, *operands) == contract
