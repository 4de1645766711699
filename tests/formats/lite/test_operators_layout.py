"""Layout, indexing, creation and tensor list operators."""

import pytest

from shapelens.ir.values import Repeated
from shapelens.symbolic import symbol
from tests.graphs import apply, needs, result, tensor

MASKS = dict.fromkeys(("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"), 0)
ROWS = Repeated(tensor("n,4"), symbol("k"))


@pytest.mark.parametrize(
    ("op", "operands", "options", "expected"),
    [
        ("Reshape", ["n,s,6", (0, -1, 3)], {}, "n,2*s,3"),
        ("Transpose", ["n,h,w,c", (0, 3, 1, 2)], {}, "n,c,h,w"),
        ("Transpose", ["n,s,c", (0, 3, 1, 2)], {}, "n,c,s"),
        ("Transpose", ["n,c", (0, 2, 3, 1)], {}, "n,c"),
        ("FormatTranspose", ["n,h,w,c"], {"src_format": "NHWC", "dst_format": "NCHW"}, "n,c,h,w"),
        ("Split", ["n,t"], {"outputs": 2, "axis": 1, "size_splits": (3, -1)}, "n,3; n,t - 3"),
        ("Unstack", ["n,2"], {"outputs": 2, "axis": -1}, "n; n"),
        (
            "SplitWithOverlap",
            ["10"],
            {"outputs": 2, "split_dim": 0, "ratio": (1, 2), "extend_top": (0, 1), "extend_bottom": (1, 0)},
            "5; 7",
        ),
        ("SliceFusion", ["n,t", (2, 0), (-1, 1)], {"axes": (1, 0)}, "1,t - 2"),
        ("StridedSlice", ["4", (0,), (9,), (0,), (1,)], MASKS, "4"),
        (
            "StridedSlice",
            ["4", (0,), (9,), (1,)],
            MASKS,
            "error: the slice's bound 9 is out of range on axis 0, which has size 4",
        ),
        ("StridedSlice", ["4,3,5", (0, 0), (1, 1), (1, 1)], MASKS | {"ellipsis_mask": 1}, "4,1,5"),
        ("PadFusion", ["h,w"], {"paddings": ((1, 2), (0, 3)), "padding_mode": "CONSTANT"}, "h + 3,w + 3"),
        ("TileFusion", ["a,b,c", (2,)], {}, "2*a,b,c"),
        ("BroadcastTo", ["n,1"], {"shape": (1, 4)}, "n,4"),
        ("SpaceToDepth", ["n,4,6,c"], {"block_size": 2}, "n,2,3,4*c"),
        ("PadFusion", ["2,w"], {"paddings": ((2, 2), (0, 0)), "padding_mode": "REFLECT"}, "6,w"),
        ("SpaceToBatchND", ["n,3,6,c"], {"block_shape": (2, 3), "paddings": ((1, 0), (0, 0))}, "6*n,2,2,c"),
        ("BatchToSpace", ["4,h,w,c"], {"block_size": (2, 2), "crops": ((1, 0), (0, 0))}, "1,2*h - 1,2*w,c"),
        ("Splice", ["n,5,6"], {"context": (0, 1), "forward_indexes": (0, 1, 1, 2), "output_dim": 12}, "n,2,12"),
        ("Gather", ["n,9", "int32[k]", (1,)], {}, "n,k"),
        ("GatherD", ["n,9", 1, "int32[n,k]"], {}, "n,k"),
        ("HashtableLookup", ["int32[k]", "int32[9]", "9,4"], {"outputs": 2}, "k,4; uint8[k]"),
        ("ScatterNd", ["int32[k,1]", "k,4", "int32[2]=n,4"], {}, "n,4"),
        ("Fill", ["float16[]", "int32[2]=n,4"], {}, "float16[n,4]"),
        ("Range", ["n"], {"start": 1, "limit": 6, "delta": 2}, "int32[3]=1,3,5"),
        ("Shape", ["n,3"], {}, "int32[2]=n,3"),
        ("Rank", ["int8[n,3]"], {}, "int8[1]=2"),
        ("TensorListFromTensor", ["k,n,4", (-1, 4)], {}, "k of n,4"),
        ("TensorListGetItem", [ROWS, 0], {}, "n,4"),
        ("TensorListStack", [ROWS, (-1,)], {"num_elements": -1}, "k,n,4"),
    ],
)
def test_result(op, operands, options, expected):
    assert result("lite", op, *operands, **options) == expected


@pytest.mark.parametrize(
    ("op", "operands", "options", "start"),
    [
        ("Squeeze", ["1,2,1"], {"axis": (0, -1)}, "2"),
        ("Squeeze", ["1,2,1"], {"axis": (2, 0)}, "unknown"),
        ("Unsqueeze", ["3,2"], {"axis": (-2, 1)}, "unknown"),
        ("BroadcastTo", ["2,1", (-1, 3)], {}, "2,3"),
        ("BroadcastTo", ["2,1", (-1, 1, 1)], {}, "unknown"),
        ("PadFusion", ["4", (-1, 2)], {"padding_mode": "CONSTANT"}, "error"),
        ("StridedSlice", ["4", (3,), (-(2**31),), (0,), (-1,)], MASKS, "4"),
        ("StridedSlice", ["4", (4,), (-6,), (0,), (-1,)], MASKS, "error"),
        ("StridedSlice", ["4", (3,), (2**31 - 1,), (0,), (-1,)], MASKS, "error"),
        ("StridedSlice", ["3", (1,), (2**31 - 1,), (0,), (-2,)], MASKS, "0"),
        ("StridedSlice", ["4", (3,), (1,), (0,), (1,)], MASKS, "error"),
        ("StridedSlice", ["3", (3,), (-1,), (-1,)], MASKS, "error"),
    ],
)
def test_no_shape_is_given_where_the_runtime_has_another(op, operands, options, start):
    assert result("lite", op, *operands, **options).partition(":")[0] == start


def test_a_slice_with_masks_does_not_clamp():
    assert needs("lite", "StridedSlice", "t", (0,), (5,), (1,), **MASKS) == ["t >= 5"]


def test_the_first_item_decides_the_shape_of_a_reserved_list():
    (empty,) = apply("lite", "TensorListReserve", (-1, 4), "int32[]=k", element_dtype=43).results
    (filled,) = apply("lite", "TensorListSetItem", empty, 0, "n,4").results
    assert result("lite", "TensorListStack", filled) == "k,n,4"
