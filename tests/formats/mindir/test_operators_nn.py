"""Convolution, pooling, normalisation, attention, selection, sparse and collective primitives."""

import pytest

from shapelens.types import INT64
from tests.graphs import needs, result

OLD = {"version": 200}
CONV = {"stride": (1, 1, 2, 2), "dilation": (1, 1, 1, 1), "pad": (0, 0, 0, 0), "group": 1}
POOL = {"kernel_size": (1, 1, 3, 2), "strides": (1, 1, 1, 3), "pad_mode": "VALID"}
HALVING = {"kernel_size": (1, 1, 3, 3), "strides": (1, 1, 2, 2), "pad_mode": "VALID"}
TOO_SMALL = "error: a window of 3 does not fit in a size of {} with 0 of padding"
GRADIENT = "error: the gradient has shape [{}], but must have [{}]"
UNPOOL = {"ksize": (1, 2, 2, 1), "strides": (1, 3, 2, 1), "pads": (1, 0, 0, 1), "data_format": "NHWC"}
LSTM = {"input_size": 6, "hidden_size": 4, "num_layers": 2, "bidirectional": True}
NORM = {"begin_norm_axis": 1, "begin_params_axis": -1}
FLASH = [None] * 7 + [4, 1.0, 1.0, 0, 0, 0]


@pytest.mark.parametrize(
    ("op", "operands", "options", "expected"),
    [
        ("Conv2D", ["n,3,h,8", "6,3,3,3"], {**CONV, "pad_mode": "same", "pad_list": (-1,) * 4}, "n,6,(h + 1)//2,4"),
        ("Conv2D", ["1,3,9,9", "6,3,3,3"], {**CONV, "pad_mode": "pad", "pad": (2, 0, 0, 1)}, "1,6,5,4"),
        ("Conv2D", ["1,9,9,3", "6,3,1,3"], {**CONV, "pad_mode": "valid", "data_format": "NHWC"}, "1,4,5,6"),
        ("MaxPool", ["n,3,1,5"], HALVING, "n,3,1,2"),
        ("MaxPool", ["n,3,2,5"], HALVING, TOO_SMALL.format(2)),
        ("MaxPool", ["n,3,1,5"], HALVING | OLD, TOO_SMALL.format(1)),
        ("AvgPool", ["n,3,1,5"], HALVING, TOO_SMALL.format(1)),
        ("Im2Col", ["n,3,2,5"], {"ksizes": (3, 3), "strides": (2, 2), "pads": 0, "dilations": 1}, "n,3,9,2"),
        ("Conv2DExt", ["4,9,12", "6,2,3,3", None, (2, 2), (1, 2), (2, 2), 2], {}, "6,4,6"),
        ("Conv2DTranspose", ["2,4,3,3", "4,5,2,2", (2, 5, 6, 7)], {**CONV, "pad_mode": "VALID"}, "2,5,6,7"),
        (
            "Conv2DTranspose",
            ["2,4,4,3", "4,5,2,2", (2, 5, 6, 6)],
            {**CONV, "pad_mode": "VALID"},
            "error: the input has size 4, but needs 3 to give a result of size 6",
        ),
        ("Conv3DTranspose", ["n,2,d,4,4", "2,3,2,3,4"], {"strides": (3, 3, 3), "pad_mode": "valid"}, "n,3,3*d,12,13"),
        ("Conv3DTranspose", ["n,2,4,4,4", "2,3,2,3,4"], {"strides": (3, 3, 3), "pad_mode": "pad"}, "n,3,11,12,13"),
        ("ConvTranspose2D", ["2,4,9,12", "4,2,3,3", None, (2, 2), (1, 1), (1, 0), 1, (1, 1)], {}, "2,2,18,23"),
        ("AvgPool", ["2,4,9,12"], {**POOL, **OLD}, "2,4,7,4"),
        ("AvgPool", ["2,4,9,12", (3, 2), (1, 3), 1, 0], {}, "2,4,9,4"),
        ("MaxPool", ["2,4,9,12"], {"ksize": (1, 1, 2, 2), "strides": (1, 1, 2, 2), "padding": "SAME"}, "2,4,5,6"),
        ("MaxPool", ["2,4,2,12"], POOL, "error: a window of 3 does not fit in a size of 2 with 0 of padding"),
        ("MaxPoolWithIndices", ["1,1,5,5", (2,), (3,), (1,), (1,), True, 34], {}, "(1,1,2,2; int32[1,1,2,2])"),
        ("AvgPool1D", ["4,t", (3,), None, (0,), False], {}, "4,t//3"),
        ("AdaptiveAvgPool2D", ["n,4,h,w"], {"output_size": (3, -1)}, "n,4,3,w"),
        (
            "FractionalMaxPool",
            ["1,17,w,3"],
            {"pooling_ratio": (1, 1.7, 2, 1)},
            "(1,10,w//2,3; int64[11]; int64[w//2 + 1])",
        ),
        (
            "MaxUnpool2D",
            ["1,1,9,3", "int64[1,1,9,3]"],
            {"ksize": (3, 3), "strides": (2, 2), "pads": (1, 1, 1, 0)},
            "1,1,17,7",
        ),
        ("MaxUnpool2D", ["n,4,3,c", "int64[n,4,3,c]"], UNPOOL, "n,11,6,c"),
        ("MaxUnpool2D", ["1,4,3,7", "int64[1,4,3,7]"], UNPOOL | {"output_shape": (1, 12, 6, 7)}, "1,12,6,7"),
        (
            "AvgPoolV1",
            ["n,9,9,c"],
            {"kernel_size": (1, 3, 2, 1), "strides": (1, 1, 2, 1), "data_format": "NHWC"},
            "n,7,4,c",
        ),
        ("ResizeBilinear", ["n,4,h,w"], {"size": (6, 5), **OLD}, "n,4,6,5"),
        ("UpsampleNearest2D", ["n,4,h,10", None, (1.5, 0.7)], {}, "n,4,3*h//2,7"),
        ("Im2ColExt", ["2,4,9,12", (3, 3), (1, 1), (1, 1), (2, 2)], {}, "2,36,30"),
        ("ResizeLinear1DGrad", ["n,2,10", "n,4,6"], {}, "n,4,6"),
        ("UpsampleNearest1DGrad", ["n,4,8", (2, 4, 5), (8,)], {}, "2,4,5"),
        ("UpsampleNearest1DGrad", ["2,4,9", (2, 4, 5), (8,)], {}, GRADIENT.format("2,4,9", "2,4,8")),
        ("AvgPool3DGrad", [(3, 1, 4, 4, 4), "2,1,2,2,2"], {}, GRADIENT.format("2,1,2,2,2", "3,1,2,2,2")),
        ("GridSampler2DGrad", ["1,4,3,3", "1,4,7,8", "1,3,2,2"], {}, GRADIENT.format("1,4,3,3", "1,4,3,2")),
        ("GluGrad", ["2,2", "2,6"], {"axis": 1}, GRADIENT.format("2,2", "2,3")),
        (
            "LRNGrad",
            ["1,2,3,4", "1,2,3,5", "1,2,3,4"],
            {},
            "error: input 1 has shape [1,2,3,5], but must have [1,2,3,4]",
        ),
        ("SparseToDense", ["int32[k,2]", "k", (9, 8)], {}, "9,8"),
        ("SparseToDense", ["int32[2,2]", "3", (9, 8)], {}, "error: there are 3 values for 2 indices"),
        (
            "SparseReorder",
            ["int64[5,1]", "5", "int64[2]"],
            {},
            "error: each index has 1 parts, but the sparse tensor has rank 2",
        ),
        ("IOU", ["a,4", "b,4"], {}, "b,a"),
        ("CheckValid", ["b,4", "3"], {}, "bool[b]"),
        ("BatchNorm", ["float16[n,c,h]", "4", "4", "4", "4"], OLD, "(float16[n,c,h]; 4; 4; 4; 4)"),
        ("LayerNorm", ["n,s,6", "6", "6"], {**NORM, **OLD}, "(n,s,6; n,1,1; n,1,1)"),
        ("LayerNorm", ["n,s,6", "6", "6", -1, -1, 1e-5], {}, "(n,s,6; n,s,1; n,s,1)"),
        ("GroupNorm", ["n,6,h", 4], {}, "error: 6 channels do not make 4 equal groups"),
        ("AddRmsNorm", ["float16[n,6]", "float16[n,6]", "float16[6]"], {}, "(float16[n,6]; n,1; float16[n,6])"),
        ("DropoutGenMask", [(10, 13)], {}, "uint8[32]"),
        ("LSTM", ["t,n,6", "4,n,4", "4,n,4"], LSTM, "(t,n,8; 4,n,4; 4,n,4; ?,1; 1,1)"),
        ("CTCLossV2", ["t,n,6", "int32[n,s]", "int32[n]"], {}, "(n; n,t,2*s + 1)"),
        ("FlashAttentionScore", ["n,s,64", "n,k,32", "n,k,16", *FLASH, 0], {}, "(n,4,s,8; n,4,s,8; 1; n,s,32)"),
        ("GroupedMatmul", [["t,6"], ["8,6,5"], *[None] * 5, "int64[8]", 3, 0], {}, "(t,5)"),
        ("MoeTokenPermute", ["t,6", "int32[t,2]", None], {}, "(2*t,6; int32[2*t])"),
        ("TopK", ["n,36", 40], {}, "error: k is 40, but axis 1 has only 36 elements"),
        ("Kthvalue", ["n,7,6", 2, 1, False], {}, "(n,6; int64[n,6])"),
        ("SearchSorted", ["n,7", "n,3", None, 34], {}, "int32[n,3]"),
        ("SearchSorted", ["n,7", "n,3"], {"dtype": INT64, **OLD}, "int64[n,3]"),
        ("Histogram", ["n"], {"bins": 5}, "5"),
        ("Histogram", ["n"], {"bins": 5, **OLD}, "int32[5]"),
        ("NonZeroExt", ["n,s"], {}, "(int64[?]; int64[?])"),
        ("UniqueConsecutive", ["int32[s]", True, False, None], {}, "(int32[?]; int64[s]; int64[])"),
        (
            "UniqueConsecutive",
            ["int32[s]"],
            {"axis": 1000, "return_counts": False, **OLD},
            "(int32[?]; int32[s]; int32[0])",
        ),
        ("SegmentSum", ["3,6", "int32[3]=0,0,4"], {}, "5,6"),
        ("UnsortedSegmentSum", ["n,s,6", "int32[n,s]", 3], {}, "3,6"),
        ("SparseTensorDenseMatmul", ["int32[m,2]", "m", (9, 4), "9,c"], {"adjoint_st": True}, "4,c"),
        ("AllGather", ["n,6"], {"rank_size": 8}, "8*n,6"),
        ("ReduceScatter", ["12,6"], {"rank_size": 8}, "error: a size of 12 does not divide among 8 devices"),
        ("AlltoAll", ["8,s"], {"split_count": 4, "split_dim": 0, "concat_dim": -1}, "2,4*s"),
        ("LayerNormGrad", ["n,s,6", "n,s,6", "n,s,1", "n,s,1", "6"], {}, "(n,s,6; 6; 6)"),
    ],
)
def test_result(op, operands, options, expected):
    assert result("mindir", op, *operands, **options) == expected


@pytest.mark.parametrize(
    ("op", "operands", "options", "expected"),
    [
        ("MaxPool", ["n,c,h,w"], POOL, ["h >= 3", "w >= 2"]),
        ("LSTM", ["t,n,c", "4,m,4"], LSTM, ["c == 6", "m == n"]),
        ("ReduceScatter", ["n,6"], {"rank_size": 8}, ["n % 8 == 0"]),
    ],
)
def test_needs(op, operands, options, expected):
    assert needs("mindir", op, *operands, **options) == expected
