import pytest

from tests.graphs import needs, result

QUANTISED = ["", "uint8[]"]
PACKED = ["uint8[4,1,16]", "4"]


@pytest.mark.parametrize(
    ("op", "operands", "options", "wanted"),
    [
        ("Pow", ["float16[n]", "int64[]"], {}, "float16[n]"),
        ("Greater", ["n,1", "3"], {}, "bool[n,3]"),
        ("Mod", ["int64[1]=-7", "int64[]=4"], {"fmod": 1}, "int64[1]=-3"),
        ("Clip", ["n"], {"version": 6, "min": 0.0}, "n"),
        ("CastLike", ["n", "float16[2]"], {}, "float16[n]"),
        ("ReduceSum", ["n,3"], {}, "1,1"),
        ("ReduceSum", ["n,3", "int64[0]="], {"keepdims": 0}, "float32[]"),
        ("ReduceSum", ["n,3", "int64[0]="], {"noop_with_empty_axes": 1}, "n,3"),
        ("ReduceMean", ["n,3"], {"version": 13, "axes": (-1,), "keepdims": 0}, "n"),
        ("ReduceMax", ["n,3,1", "int64[1]"], {}, "?,?,1"),
        ("ReduceMax", ["n,3", "int64[1]"], {"keepdims": 0}, "?"),
        ("ReduceMax", ["0,3", "int64[1]=0"], {}, "1,3"),
        ("ArgMax", ["n,3"], {}, "int64[1,3]"),
        ("MatMul", ["b,1,n,8", "h,8,4"], {}, "b,h,n,4"),
        ("MatMul", ["8", "b,8,4"], {}, "b,4"),
        ("MatMul", ["8", "8"], {}, "float32[]"),
        ("Gemm", ["8,n", "4,8", "4"], {"version": 13, "transA": 1, "transB": 1}, "n,4"),
        ("Gemm", ["8", "8,4"], {"version": 13}, "1,4"),
        ("Gemm", ["8", "1,4"], {"version": 13, "transA": 1}, "8,4"),
        ("Gemm", ["b,n,8", "8,4"], {"version": 29}, "b,n,4"),
        ("Einsum", ["b,n,8", "8,4"], {"equation": "...i, io -> ...o"}, "b,n,4"),
        ("Einsum", ["2,3", "2,4"], {"equation": "bz,ba"}, "4,3"),
        ("QLinearMatMul", ["uint8[n,8]", *QUANTISED, "int8[8,4]", *QUANTISED, *QUANTISED], {}, "uint8[n,4]"),
        ("com.microsoft:QGemm", ["uint8[n,8]", *QUANTISED, "int8[8,4]", *QUANTISED], {}, "n,4"),
        (
            "com.microsoft:QGemm",
            ["uint8[n,8]", *QUANTISED, "int8[8,4]", *QUANTISED, None, *QUANTISED],
            {},
            "uint8[n,4]",
        ),
        ("com.microsoft:QLinearAdd", ["uint8[n,1]", *QUANTISED, "uint8[3]", *QUANTISED], {}, "uint8[n,3]"),
        ("com.microsoft:MatMulNBits", ["b,n,32", *PACKED], {"K": 32, "N": 4}, "b,n,4"),
        ("com.microsoft:FusedMatMul", ["n,b,8", "b,4,8"], {"transBatchA": 1, "transB": 1}, "b,n,4"),
        ("com.microsoft:BiasSplitGelu", ["b,n,8", "8"], {}, "b,n,4"),
        ("QuantizeLinear", ["n", ""], {}, "uint8[n]"),
        ("QuantizeLinear", ["n,64", "n,2"], {"block_size": 32, "output_dtype": 22}, "int4[n,64]"),
        ("DequantizeLinear", ["int8[n]", "float16[]"], {}, "float16[n]"),
        ("DynamicQuantizeLinear", ["n"], {"outputs": 3}, "uint8[n]; float32[]; uint8[]"),
        ("STFT", ["b,n,1", "int64[]=160", "400"], {}, "b,(n - 240)//160,201,2"),
        ("DFT", ["b,9,2"], {"onesided": 1, "inverse": 1}, "b,16,1"),
        ("HannWindow", ["int64[]=n"], {}, "n"),
        ("SoftmaxCrossEntropyLoss", ["n,5,h", "int64[n,h]"], {"outputs": 2, "reduction": "none"}, "n,h; n,5,h"),
        ("StringSplit", ["string[n]"], {"outputs": 2}, "string[n,?]; int64[n]"),
        ("ai.onnx.ml:LinearClassifier", ["n,2"], {"outputs": 2, "classlabels_ints": (0, 1)}, "int64[n]; n,2"),
        ("ai.onnx.ml:LabelEncoder", ["string[n]"], {"values_floats": (1.0,)}, "n"),
        ("ai.onnx.ml:ArrayFeatureExtractor", ["5", "int64[k]"], {}, "1,k"),
    ],
)
def test_result(op, operands, options, wanted):
    assert result("onnx", op, *operands, **options) == wanted


@pytest.mark.parametrize(
    ("op", "operands", "options", "message"),
    [
        ("Add", ["float16[2]", "2"], {}, "the operands must have one dtype, but are float16 and float32"),
        ("MatMul", ["2,3", "4,5"], {}, "cannot multiply [2,3] by [4,5]: the inner sizes 3 and 4 differ"),
        ("Gemm", ["2,3", "3,4", "2"], {}, "the bias has shape [2], which does not broadcast to [2,4]"),
        ("Gemm", ["1,2,3", "3,4"], {"version": 13}, "the first operand has rank 3, but must have rank 2"),
        ("Einsum", ["2,3", "4,5"], {"equation": "ij,jk"}, "index j has the sizes 3 and 4"),
        ("ReduceSum", ["2,3", "int64[1]=2"], {}, "axis 2 is out of range for rank 2"),
        ("Softmax", ["3"], {"version": 11}, "axis 1 is out of range for rank 1"),
        ("ArgMax", ["0,3"], {}, "axis 0 of [0,3] is empty, so it has no extreme"),
        ("QuantizeLinear", ["2,3", "2"], {}, "there are 2 scales for the 3 slices along axis 1"),
    ],
)
def test_error(op, operands, options, message):
    assert result("onnx", op, *operands, **options) == f"error: {message}"


@pytest.mark.parametrize(
    ("op", "operands", "contract"),
    [
        ("MatMul", ["n,k", "8,4"], ["k == 8"]),
        ("STFT", ["1,n,1", "int64[]=160", "400"], ["n >= 400"]),
        ("Div", ["int64[]=64", "int64[]=n"], ["n != 0"]),
    ],
)
def test_contract(op, operands, contract):
    assert needs("onnx", op, *operands) == contract
