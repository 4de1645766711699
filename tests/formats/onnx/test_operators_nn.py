"""Convolution, pooling, resizing, normalisation, attention and selection."""

import pytest

import shapelens
from tests.graphs import needs, result
from tests.models import model_path

MS = "com.microsoft:"
GROUPED = {"num_heads": 6, "kv_num_heads": 2, "outputs": 2}


def window(kernel, stride, **more):
    return {"kernel_shape": (kernel,), "strides": (stride,), **more}


def grouped(batch, length, past, total):
    cache = f"{batch},2,{past},16"
    return [f"{batch},{length},160", None, None, cache, cache, f"int32[{batch}]", f"int32[]={total}", "48,8", "48,8"]


@pytest.mark.parametrize(
    ("op", "operands", "options", "expected"),
    [
        ("Conv", ["n,3,h,w", "8,3,3,3"], {"pads": (1, 0, 1, 0), "strides": (2, 1)}, "n,8,(h + 1)//2,w - 2"),
        ("Conv", ["1,4,9", "6,2,3"], {"group": 2, "dilations": (2,)}, "1,6,5"),
        ("Conv", ["1,4,9", "6,4,4"], {"auto_pad": "SAME_LOWER", "strides": (2,)}, "1,6,5"),
        ("Conv", ["float32[*]", "8,3,3,3"], {}, "?,8,?,?"),
        ("Conv", ["1,3,1", "8,3,2"], {}, "error: a window of 2 does not fit in a size of 1 with 0 of padding"),
        ("Conv", ["1,4,9", "8,3,2"], {}, "error: the input has 4 channels, but the weight takes 3"),
        (
            "Conv",
            ["float16[1,3,9]", "8,3,2"],
            {},
            "error: the operands must have one dtype, but are float16 and float32",
        ),
        ("ConvInteger", ["uint8[1,3,9]", "int8[8,3,2]"], {}, "int32[1,8,8]"),
        ("ConvTranspose", ["n,4,t", "4,3,4"], {"strides": (2,), "pads": (1, 1), "group": 2}, "n,6,2*t"),
        ("ConvTranspose", ["1,4,5", "4,3,1"], {"strides": (3,), "auto_pad": "SAME_UPPER"}, "1,3,13"),
        ("ConvTranspose", ["1,4,5", "4,3,3"], {"strides": (2,), "output_shape": (12,)}, "1,3,12"),
        ("MaxPool", ["1,1,1"], window(2, 2), "1,1,1"),
        ("MaxPool", ["1,1,t"], window(2, 2, outputs=2), "1,1,max(t//2, 1); int64[1,1,max(t//2, 1)]"),
        ("MaxPool", ["1,1,2"], window(3, 1), "1,1,0"),
        ("MaxPool", ["1,1,6"], window(1, 2, ceil_mode=1), "1,1,3"),
        ("AveragePool", ["1,1,5"], window(2, 2, pads=(1, 1), ceil_mode=1), "1,1,3"),
        ("AveragePool", ["1,1,6"], window(3, 2, ceil_mode=1), "1,1,3"),
        # With dilation and SAME, onnxruntime departs from the standard, whose own tests fix only AveragePool.
        ("MaxPool", ["1,1,7"], window(2, 1, auto_pad="SAME_UPPER", dilations=(2,)), "1,1,6"),
        ("AveragePool", ["1,1,7"], window(2, 1, auto_pad="SAME_UPPER", dilations=(2,)), "1,1,7"),
        (MS + "QLinearGlobalAveragePool", ["uint8[n,h,w,8]"], {"channels_last": 1}, "uint8[n,1,1,8]"),
        ("Resize", ["10,h", None, "float32[2]=0.7,2"], {}, "7,2*h"),
        ("Resize", ["10,h", "float32[2]=0.5,0.7"], {"version": 10}, "5,scale(h, 0.7)"),
        ("Resize", ["10,h", None, "float32[2]"], {}, "?,?"),
        ("Resize", ["n,h,w", None, None, "int64[2]=5,2*h"], {"axes": (2, 1)}, "n,2*h,5"),
        ("Resize", ["10,30", None, None, "int64[2]=16,16"], {"keep_aspect_ratio_policy": "not_larger"}, "5,16"),
        ("Resize", ["10,30", None, None, "int64[2]=16,16"], {"keep_aspect_ratio_policy": "not_smaller"}, "16,48"),
        ("Resize", ["0,3", None, None, "int64[2]=4,3"], {}, "error: cannot resize a size of 0 to 4"),
        (
            "Resize",
            ["2,3,4,4", None, None, "int64[4]=1,3,8,8"],
            {"mode": "linear"},
            "error: cannot interpolate from [2,3,4,4] to [1,3,8,8]: the batch and the channels must stay",
        ),
        ("GridSample", ["n,3,h,w", "n,a,b,2"], {}, "n,3,a,b"),
        ("Col2Im", ["n,12,20", "int64[2]=5,6", "int64[2]=2,2"], {}, "n,3,5,6"),
        ("RoiAlign", ["n,3,h,w", "r,4", "int64[r]"], {"output_height": 7}, "r,3,7,1"),
        ("NonMaxSuppression", ["1,b,4", "1,80,b", "int64[1]=100"], {}, "int64[?,3]"),
        ("LayerNormalization", ["float16[n,s,8]", "float16[8]"], {"outputs": 2}, "float16[n,s,8]; n,s,1"),
        ("SimplifiedLayerNormalization", ["n,s,8", "float16[8]"], {}, "float16[n,s,8]"),
        (
            "BatchNormalization",
            ["n,5,h", "4", "4"],
            {},
            "error: the input has 5 channels, but a parameter has 4 values",
        ),
        ("Dropout", ["n"], {"outputs": 2, "version": 7}, "n; n"),
        ("Dropout", ["n"], {"outputs": 2}, "n; bool[n]"),
        ("LSTM", ["t,n,3", "2,20,3"], {"outputs": 3}, "t,2,n,5; 2,n,5; 2,n,5"),
        ("GRU", ["n,t,3", "1,15,3"], {"outputs": 2, "layout": 1}, "n,t,1,5; n,1,5"),
        (MS + "DynamicQuantizeLSTM", ["t,n,3", "int8[2,3,20]"], {}, "t,2,n,5"),
        ("Attention", ["n,s,32", "n,k,16", "n,k,8"], {"q_num_heads": 4, "kv_num_heads": 2}, "n,s,16"),
        ("Attention", ["n,4,1,8"] * 3 + [None, "n,4,p,8", "n,4,p,8"], {"outputs": 2}, "n,4,1,8; n,4,p + 1,8"),
        (MS + "Attention", ["n,s,8", "8,20"], {"num_heads": 2, "qkv_hidden_sizes": (8, 8, 4)}, "n,s,4"),
        (MS + "MultiHeadAttention", ["n,s,2,3,8"], {"num_heads": 2}, "n,s,16"),
        (MS + "GroupQueryAttention", grouped(1, 5, 13, 18), GROUPED, "1,5,96; 1,2,18,16"),
        (MS + "GroupQueryAttention", grouped(1, 1, 60, 48), GROUPED, "1,1,96; 1,2,60,16"),
        (
            MS + "GroupQueryAttention",
            grouped(2, 5, 13, 18),
            GROUPED,
            "error: 5 tokens can follow a cache only in a batch of 1, but the batch is 2",
        ),
        (
            MS + "GroupQueryAttention",
            grouped(1, 1, 48, 49),
            GROUPED,
            "error: the total length is 49, but the table of cosines has 48 rows",
        ),
        ("CausalConvWithState", ["n,6,t", "6,1,4"], {"outputs": 2, "dilation": 2}, "n,6,t; n,6,6"),
        ("TopK", ["n,t", "int64[1]=k"], {"outputs": 2}, "n,k; int64[n,k]"),
        ("TopK", ["2,3"], {"k": 4, "version": 9}, "error: k is 4, but axis 1 has only 3 elements"),
        ("NonZero", ["n,t"], {}, "int64[2,?]"),
        ("NonZero", ["float32[]"], {}, "int64[1,?]"),
        ("NonZero", ["int64[2,2]=0,3,1,0"], {}, "int64[2,2]=0,1,1,0"),
        ("Compress", ["n,3", "bool[4]=true,false,true,true"], {"axis": 1}, "n,2"),
        ("Unique", ["n,3"], {"outputs": 4, "axis": 0}, "?,3; int64[?]; int64[n]; int64[?]"),
    ],
)
def test_result(op, operands, options, expected):
    assert result("onnx", op, *operands, **options) == expected


@pytest.mark.parametrize(
    ("op", "operands", "options", "expected"),
    [
        ("Conv", ["n,c,t", "8,3,5"], {"strides": (2,)}, ["c == 3", "t >= 5"]),
        ("MaxPool", ["n,c,t"], window(2, 2), ["t >= 1"]),
        ("TopK", ["n,t", "int64[1]=4"], {}, ["t >= 4"]),
        (MS + "EmbedLayerNormalization", ["int32[n,s]", None, "99,8", "64,8", None, "8"], {}, ["s <= 64"]),
        (MS + "RotaryEmbedding", ["n,s,32", "int64[n,s]", "64,4", "64,4"], {}, ["s <= 64"]),
    ],
)
def test_needs(op, operands, options, expected):
    assert needs("onnx", op, *operands, **options) == expected


@pytest.mark.parametrize(
    ("case", "size", "expected"),
    [
        ("report_pool_ceil_mode", (12, 12), [(6, 4), (7, 5), (7, 7), (6, 6)]),
        ("report_pool_ceil_mode", (5, 6), [(3, 2), (3, 3), (3, 4), (2, 3)]),
        ("report_resize_rounding", (10, 30), [(7, 27), (23, 45), (5, 16)]),
        ("report_resize_rounding", (20, 9), [(14, 8), (46, 13), (16, 7)]),
    ],
)
def test_reported_faults(case, size, expected):
    model = shapelens.load(model_path(f"onnx/{case}"))
    for analysis in (model.infer({"x": (1, 2, *size)}), model.symbolic().evaluate(h=size[0], w=size[1])):
        assert [analysis.tensors[name].shape[2:] for name in model.ir.main.outputs] == expected


def test_a_tie_that_float32_decides_is_not_guessed():
    """16/1312 times 41 is a half as a fraction, and a little less in float32."""
    model = shapelens.load(model_path("onnx/report_resize_rounding"))
    assert model.infer({"x": (1, 2, 41, 1312)}).tensors["c"].shape == (1, 2, 0, 16)
    assert not isinstance(model.symbolic().evaluate(h=41, w=1312).tensors["c"].shape[2], int)
