import pytest

from tests.graphs import result

PLAIN = {"activation_type": "NO_ACTIVATION"}
UPRIGHT = {"transpose_a": False, "transpose_b": False}
SUM = {"mode": "Sum", "coeff": 1.0, "keep_dims": False, "reduce_to_end": False}
BEST = {"axis": 1, "top_k": 1, "keep_dims": False, "out_max_value": False}


@pytest.mark.parametrize(
    ("op", "operands", "options", "wanted"),
    [
        ("MulFusion", ["float16[4]", "n,4"], PLAIN, "n,4"),
        ("SubFusion", ["int32[1]=n", "int32[1]=3"], PLAIN, "int32[1]=n - 3"),
        ("SubFusion", ["int32[1]=n", "int32[1]=3"], {"activation_type": "RELU"}, "int32[1]"),
        ("Equal", ["n,1", "3"], {}, "bool[n,3]"),
        ("Cast", ["int32[1]=n", "int32[1]=35"], {}, "int64[1]=n"),
        ("Where", ["bool[n,3]"], {}, "int32[?,2]"),
        ("Where", ["bool[n,1]", "3", ""], {}, "n,3"),
        ("Select", ["bool[]", "n", "2", "n", "2"], {"outputs": 2}, "n; 2"),
        ("MatMulFusion", ["b,n,8", "int8[8,4]", "4"], UPRIGHT, "b,n,4"),
        ("MatMulFusion", ["8", "b,8,4"], UPRIGHT, "b,1,4"),
        ("MatMulFusion", ["8", "8"], UPRIGHT, "float32[]"),
        ("ArgMaxFusion", ["n,2"], BEST | {"top_k": 3}, "error: k is 3, but axis 1 has only 2 elements"),
        ("MatMulFusion", ["2,n,8", "6,8,4"], UPRIGHT, "6,n,4"),
        (
            "MatMulFusion",
            ["4,n,8", "6,8,4"],
            UPRIGHT,
            "error: the batch sizes are 4 and 6, and neither divides the other",
        ),
        ("MatMulFusion", ["int8[n,8]", "int8[8,4]", "int32[4]"], UPRIGHT, "int8[n,4]"),
        ("FullConnection", ["n,2,8", "4,8"], {"use_axis": False, "axis": 0}, "2*n,4"),
        ("FullConnection", ["n,2,4", "5,8", "5"], {"use_axis": True, "axis": 1}, "n,5"),
        (
            "FullConnection",
            ["3,3", "4,2"],
            {"use_axis": False, "axis": 0},
            "error: the 9 elements of [3,3] do not fill rows of 2",
        ),
        ("Affine", ["1,n,4", "6,12"], {"context": (-1, 0, 1), "transpose_b": True}, "1,n - 2,6"),
        ("ReduceFusion", ["n,3,4"], SUM, "float32[]"),
        ("ReduceFusion", ["n,3,4", "int32[1]=1"], SUM | {"reduce_to_end": True, "keep_dims": True}, "n"),
        ("ReduceFusion", ["int32[2]=n,3"], SUM | {"mode": "Prod"}, "int32[]=3*n"),
        ("ReduceFusion", ["int32[2]=n,3"], SUM | {"coeff": 2.0}, "int32[]"),
        ("ArgMaxFusion", ["n,5"], BEST, "int32[n]"),
        ("ArgMaxFusion", ["n,5"], BEST | {"top_k": 2, "out_max_value": True}, "n,2"),
        ("ArgMinFusion", ["n,5"], BEST | {"keep_dims": True, "outputs": 2}, "int32[n,1]; n,1"),
        ("GLU", ["n,6"], {"axis": -1}, "n,3"),
        ("QuantDTypeCast", ["n"], {"dst_t": 32}, "int8[n]"),
        ("Rfft", ["n,400"], {"fft_length": 512}, "complex64[n,257,2]"),
        ("AudioSpectrogram", ["1000,2"], {"window_size": 400, "stride": 160}, "2,4,257"),
        ("BinaryCrossEntropy", ["n", "n"], {"reduction": "MEAN"}, "1"),
        ("SoftmaxCrossEntropyWithLogits", ["n,5", "n,5"], {"outputs": 2}, "n,1; n,5"),
        ("MulGrad", ["n,4", "4", "n,1"], {"outputs": 2}, "4; n,1"),
        ("SGD", ["3,4", "3,4", "1", "3,4", "1", "3,4"], {}, "1"),
    ],
)
def test_result(op, operands, options, wanted):
    assert result("lite", op, *operands, **options) == wanted
