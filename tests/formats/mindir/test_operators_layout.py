"""Layout, indexing, creation, shape and sequence primitives."""

import pytest

from shapelens.ir.graph import Functor
from shapelens.ir.values import U_MONAD, Constant
from shapelens.symbolic import symbol
from shapelens.types import FLOAT16, INT64
from tests.graphs import analysed, constant, function, model, result, spell

n, h, w = map(symbol, "nhw")
OLD = {"version": 200}


def kinds(*entries):
    return {"tuple_index_types": entries + (0,) * (8 - len(entries))}


KINDS = kinds(15, 17)


@pytest.mark.parametrize(
    ("op", "operands", "options", "expected"),
    [
        ("EmbeddingLookup", ["int32[2,1]=5,6", "int32[1]=1", 1], {}, "int32[1,1]"),
        ("Reshape", ["3,0", (0, 5)], {}, "0,5"),
        ("FlattenExt", ["n,c,h,w", 1, -2], {}, "n,c*h,w"),
        ("ViewDtype", ["n,4", 42], {}, "float16[n,8]"),
        ("TransposeExtView", ["n,h,w", 0, -1, U_MONAD], {}, "w,h,n"),
        ("Concat", [("n,2", "n,3"), -1], {}, "n,5"),
        ("Concat", [("n,2", "n,3")], {"axis": 1, **OLD}, "n,5"),
        ("Concat", [("2", "float16[3]"), 0], {}, "5"),
        ("Squeeze", ["1,3", (0, 1)], {}, "3"),
        ("Squeeze", ["1,3"], {"axis": (0, 1), **OLD}, "error: axis 1 has size 3, so it cannot be squeezed"),
        (
            "DynamicBroadcastGradientArgs",
            ["int64[2]=n,1", "int64[1]=4"],
            {},
            "(int64[(1 if n == 1 else 0) + 1]; int64[1]=0)",
        ),
        ("ShapeCalc", ["int64[2]=n,4"], {"functor": Functor("g_dyn_size"), "value_depend": (), **OLD}, "int64[1]=4*n"),
        ("Stack", [("int64[]=n", "int64[]=4")], {"axis": 0}, "int64[2]=n,4"),
        ("Split", ["n,6", 1, 2], {}, "(n,3; n,3)"),
        ("SplitTensorView", ["7", 3, 0, U_MONAD], {}, "(3; 3; 1)"),
        ("Chunk", ["5", 4, 0], {}, "(2; 2; 1)"),
        ("Unstack", ["n,4"], {"axis": 0}, "n of 4"),
        ("StridedSlice", ["n,h,w", (-1,), (0,), (1,), 252, 252, 0, 0, 1], {}, "h,w"),
        ("StridedSlice", ["n,h,w", (0, 0, 1), (0, 0, 0), (1, 1, 1), 0, 4, 2, 1, 0], {}, "1,n,h,max(w - 1, 0)"),
        ("StridedSlice", ["int64[3]=n,h,w", (1,), (2,), (1,)], {"shrink_axis_mask": 1, **OLD}, "int64[]=h"),
        (
            "StridedSlice",
            ["2", (2,), (3,), (1,), 0, 0, 0, 0, 1],
            {},
            "error: index 2 is out of range on axis 0, which has size 2",
        ),
        ("NarrowView", ["n,8", 1, -3, 2], {}, "n,2"),
        ("Slice", ["4", (2,), (3,)], {}, "error: 3 places from 2 do not fit on axis 0, which has size 4"),
        ("PadV3", ["n,h,w", (1, 2, 0, -1), 0.0], {"mode": "constant"}, "n,h - 1,w + 3"),
        (
            "MirrorPad",
            ["2", ((2, 0),)],
            {"mode": "REFLECT"},
            "error: the margins 2 and 0 of axis 0 must be less than its size 2 to be reflected",
        ),
        ("BroadcastTo", ["n,1", (2, -1, 5)], {}, "2,n,5"),
        ("Tile", ["n,3", (2,)], {}, "n,6"),
        ("RepeatInterleaveInt", ["n,3", 2, None, None], {}, "6*n"),
        ("RepeatInterleaveTensor", ["n,3", "int64[n]", 0, None], {}, "?,3"),
        ("Meshgrid", [("h", "w"), 1], {}, "(w,h; w,h)"),
        ("SpaceToDepth", ["n,3,4,4"], {"block_size": 2}, "n,12,2,2"),
        ("Diagonal", ["n,5,3", -1, 1, 2], {}, "n,3"),
        ("MatrixDiagV3", ["n,s", "int32[]=1", -1, -1, 0.0], {}, "n,s + 1,s + 1"),
        ("Gather", ["n,s,6", "int32[n,k]", 2, 1], {}, "n,s,k"),
        ("Index", ["n,h,w", ("int64[a,1]", "int64[b]")], {}, "a,b,w"),
        ("Index", ["n,h,w", ("bool[n,h]",)], {}, "?,w"),
        ("OneHotExt", ["int64[n]", -1, 1, 0, -1], {}, "int64[n,?]"),
        ("ScatterAdd", ["4,6", "int32[2]", "2,5"], {}, "error: the update has shape [2,5], but must have [2,6]"),
        ("DynamicStitch", [("int32[2]=0,4",), ("2,w",)], {}, "5,w"),
        ("Zeros", [(n, 2), 42], {}, "float16[n,2]"),
        ("Ones", [(2,), INT64], OLD, "int64[2]=1,1"),
        ("Range", [0, n, 2, 1000000], {}, "int64[(n + 1)//2]"),
        ("Range", [5, 0, 1, 1000000], {}, "error: steps of 1 lead from 5 away from 0"),
        ("TriuIndices", [], {"row": 4, "col": 3, "offset": -1, "dtype": INT64}, "int64[2,9]"),
        ("RandomGamma", ["int32[1]=3", "float16[n]"], {}, "float16[3,n]"),
        ("Shape", ["n,3"], {}, "(n; 3)"),
        ("TupleToTensor", [(n, 3), 34], {}, "int32[2]=n,3"),
        ("TupleToTensor", [(2, 3), FLOAT16], OLD, "float16[2]=2.0,3.0"),
        ("TensorToTuple", ["int64[2]=h,w"], {}, "(h; w)"),
        ("SequenceSlice", [(n, h, w), 1, 2**31 - 1, 1], {}, "(h; w)"),
        ("SequenceMul", [(1,), n], {}, "n of 1"),
        ("SequenceMax", [(h, w)], {}, "max(h, w)"),
        ("tuple_equal", [(n, 2), (3, 2)], {}, "n == 3"),
        ("tuple_lt", [(2, 3), (2, 3, 1)], {}, "true"),
        ("make_range", [3], {}, "(0; 1; 2)"),
        (
            "raise",
            [Constant("ValueError"), Constant("too wide"), Constant("None")],
            {},
            "error: the model raises ValueError: too wide",
        ),
        (
            "SliceToIndices",
            ["n,h", 0, 0, 1],
            {"init_by_none": (1, 1, 1), **KINDS},
            "(int64[n]; (n; h); 0; n; 1; 1 if n == 0 else 0)",
        ),
        ("array_len", ["n,h"], {}, "n"),
        ("NormalizeDimIndex", ["n,h,w"], {"tuple_index_axis": 1, "expand_dims_cnt": 1, **kinds(9, 7)}, "3"),
        ("NormalizeDimIndex", ["n"], {"tuple_index_axis": 1, "expand_dims_cnt": 1, **kinds(15, 7)}, "1"),
        (
            "EllipsisToSlice",
            ["n,h,w", (1, 0), (2, 0), (1, -1)],
            {"begin_mask": 4, "end_mask": 4, **kinds(17, 9, 15)},
            "((1; 0; -1); (2; h; -w - 1); (1; 1; -1))",
        ),
        ("GetSqueezeSliceShape", ["1,h,w,1"], kinds(17, 9, 17), "(h; w)"),
        ("GetSqueezeSliceShape", ["n,0,w"], kinds(9, 17, 15), "(n; 0)"),
    ],
)
def test_result(op, operands, options, expected):
    assert result("mindir", op, *operands, **options) == expected


@pytest.mark.parametrize("write", ["InplaceFillScalar zeros 1 state", "Assign zeros x state"])
def test_a_write_in_place_leaves_no_stale_contents(write):
    lines = "zeros = ZerosLike x", f"written = {write}", "after = UpdateState state written", "now = Load zeros after"
    main = function("main(x) -> y", constant("state", U_MONAD), *lines, "y = NonZero now")
    assert spell(analysed(model("mindir", main, x="int64[6]")).outputs["y"]) == "int64[?,1]"


def test_the_shapes_for_indexing_by_a_slice_and_a_tensor():
    found = result("mindir", "GetTupleIndexInfo", "n,h,w", 0, "int64[n]", "int64[a,b]", **KINDS)
    assert found.startswith("(1; (a; b); (1; a; b); (n; a; b); (n; 1; 1); ")


@pytest.mark.parametrize(
    ("name", "state", "operands", "expected"),
    [
        ("g_dyn_size", None, ["n,4"], "(4*n)"),
        ("ReduceShape", False, ["n,h,w", (-1,)], "((n; h; 1); (1; 1; w))"),
        ("ReduceShape", False, ["n,h", ()], "((1; 1); (n; h))"),
        ("BroadcastGradientArgs", 0, ["1,1,3", "1,4,1"], "((1); (2))"),
        ("BroadcastGradientArgs", 2, ["5,1,3", "4,1"], "((); (0))"),
        ("BroadcastGradientArgs", 0, ["n,4", "n,4"], "((); ())"),
        ("g_concat", None, [("n,h", "n,w"), 1], "((0; 0); (0; h))"),
        ("Sort_1", 0, ["n,h,w"], "((n); (2; 1; 0); (2; 1; 0))"),
        ("g_sort_2", None, ["int32[n,h]", "n,h"], "((n; h); (-1; h); (h); (h*n); (h*n))"),
        ("g_tile", None, ["n", (2, 3)], "((2; 1; 3; n); (0; 2))"),
        (
            "g_dense_shapecalc0",
            None,
            ["n,s,6", "5,6", None, "n,s,5"],
            "((n*s; 6); (5; 6); (n*s; 5); (); (n; s; 6); (5; 6))",
        ),
        ("g_gather_drop_negative", None, ["n,h,w", "bool[n]"], "(n; 1; 1)"),
        ("ResizeNearestNeighborV2", True, ["n,3,h,w"], "(h; w)"),
        ("ResizeNearestNeighborV2", False, ["n,h,w,3"], "(h; w)"),
        ("g_resize_nearest_neighbor", None, ["n,3,h,w"], "(h; w)"),
        ("g_conv2d_ext_shapecalc", None, ["3,h,w", "4,3,1,1"], "(0)"),
        ("g_conv_transpose2d", None, ["3,h,w"], "(1; 3; h; w)"),
        ("g_matrix_determinant", None, ["n"], "(n; 1; 1)"),
        ("g_narrow", None, ["n,9", 1, 2, 3], "((n; 2); (n; 4))"),
        ("Softmax", 0, ["n,h,w"], "(2; 1; 0)"),
        ("ReduceStd", (1,), ["n,h"], "((n; 1); (h - 1); (h))"),
        ("g_other", None, ["n"], "unknown: the file does not say what the shape function g_other computes"),
    ],
)
def test_shape_functions(name, state, operands, expected):
    assert result("mindir", "ShapeCalc", *operands, functor=Functor(f"ShapeCalc_{name}", state)) == expected
