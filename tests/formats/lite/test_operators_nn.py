"""Convolution, pooling, resizing, normalisation, recurrent and detection operators."""

import pytest

from tests.graphs import result

CONV = {"stride": (2, 2), "dilation": (2, 1), "pad_list": (1, 1, 0, 0), "group": 1, "pad_mode": "PAD"}
POOL = {"kernel_size": (1, 3), "strides": (2, 2), "pad_mode": "PAD", "round_mode": "CEIL", "global": False}
RESIZE = {"new_height": 3, "new_width": 4}
LSTM = {"hidden_size": 5, "bidirectional": True, "outputs": 2}


@pytest.mark.parametrize(
    ("op", "operands", "options", "expected"),
    [
        ("Conv2DFusion", ["n,9,9,4", "int8[6,3,3,4]"], CONV, "n,4,4,6"),
        ("Conv2DFusion", ["n,h,9,4", "4,3,3,1"], {**CONV, "pad_mode": "SAME", "group": 0}, "n,(h + 1)//2,5,4"),
        ("Conv2dTransposeFusion", ["n,5,5,4", "4,3,3,6"], CONV, "n,11,11,6"),
        ("Conv2dTransposeFusion", ["n,5,5,4", "4,3,3,6"], {**CONV, "pad_mode": "VALID"}, "n,11,11,6"),
        (
            "Conv2dTransposeFusion",
            ["n,5,5,4", "4,1,1,6"],
            {**CONV, "pad_mode": "SAME", "output_paddings": (1, 0)},
            "n,11,10,6",
        ),
        ("Conv2dTransposeFusion", ["n,5,5,4", "4,3,3,1"], {**CONV, "group": 4}, "n,11,11,4"),
        ("Conv2dTransposeFusion", ["n,5,5,4", "4,3,3,4"], {**CONV, "group": 4}, "n,11,11,4"),
        ("Conv2DBackpropFilterFusion", ["1,7,7,6", "1,9,9,4", "int32[4]=6,4,3,2"], {}, "6,3,2,4"),
        ("MaxPoolFusion", ["n,6,6,4"], POOL, "n,4,3,4"),
        ("MaxPoolFusion", ["n,6,6"], POOL, "n,4,3"),
        ("AvgPoolFusion", ["n,h,w,4"], {**POOL, "global": True}, "n,1,1,4"),
        ("Resize", ["n,5,w,2", "float32[4]=1,1.5,2,1"], RESIZE, "n,8,2*w,2"),
        ("Resize", ["n,5,7,2", "int32[4]=1,9,4,2"], RESIZE, "n,9,4,2"),
        ("Resize", ["n,5,7,2", "int32[1]=3"], RESIZE, "n,13,19,2"),
        ("Resize", ["n,5,7,2"], RESIZE, "n,3,4,2"),
        (
            "LayerNormFusion",
            ["n,s,4", "4"],
            {"begin_norm_axis": -1, "begin_params_axis": 2, "outputs": 2},
            "n,s,4; n,s",
        ),
        ("LSTM", ["t,n,6", "2,20,6", "2,20,5", "2,40", "2,n,5", "2,n,5"], {**LSTM, "hidden_size": 0}, "t,2,n,5; 2,n,5"),
        ("LSTM", ["t,n,6", "2,n,5", "2,n,5", "520,1,1"], LSTM, "t,n,10; 2,n,5"),
        ("Attention", ["s,32", "1,k,32"], {"head_num": 4, "head_size": 8, "outputs": 2}, "1,s,32; 1,4,8,k"),
        ("TopKFusion", ["7,n", "int32[]=2"], {"axis": 0, "outputs": 2}, "2,n; int32[2,n]"),
        ("RaggedRange", ["int32[2]=0,1", "int32[2]=n,4", "int32[]=1"], {"outputs": 2}, "int32[3]; int32[n + 3]"),
        (
            "PriorBox",
            ["1,3,4,2"],
            {"min_sizes": (2,), "max_sizes": (4,), "aspect_ratios": (2, 0.5), "flip": 1},
            "1,192,1,2",
        ),
        ("ROIPooling", ["1,h,w,4", "r,5"], {"pooled_h": 2, "pooled_w": 3}, "r,2,3,4"),
        (
            "DetectionPostProcess",
            [],
            {"max_detections": 6, "max_classes_per_detection": 2, "outputs": 4},
            "1,12,4; 1,12; 1,12; 1",
        ),
    ],
)
def test_result(op, operands, options, expected):
    assert result("lite", op, *operands, **options) == expected
