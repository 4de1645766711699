"""Layout, indexing, creation and sequence operators."""

import pytest

import shapelens
from shapelens.ir.constants import data_of
from shapelens.ir.values import NONE, UNKNOWN, Repeated
from shapelens.symbolic import symbol
from shapelens.types import INT64
from tests.graphs import apply, needs, result, spell, tensor
from tests.models import model_path

END = 2**63 - 1


@pytest.mark.parametrize(
    ("op", "operands", "options", "expected"),
    [
        ("Reshape", ["n,s,8", "int64[4]=0,0,2,-1"], {}, "n,s,2,4"),
        ("Reshape", ["n,s,8", "int64[2]=n*s,8"], {}, "n*s,8"),
        ("Reshape", ["3,0", "int64[2]=0,5"], {"allowzero": 1}, "0,5"),
        ("Reshape", ["3,0", "int64[2]=0,5"], {}, "error: cannot reshape [3,0] to [0,5]: it has 0 elements, not 15"),
        ("Reshape", ["7", (2, -1)], {}, "error: cannot reshape [7] to [2,-1]: 7 elements are not a multiple of 2"),
        ("Reshape", ["n,6", "int64[2]"], {}, "?,?"),
        ("Reshape", ["n,6", "int64[k]"], {}, "float32[*]"),
        ("Reshape", ["float32[*]", (0, 4, -1)], {}, "?,4,?"),
        ("Flatten", ["n,c,h"], {"axis": -1}, "c*n,h"),
        ("Flatten", ["n,c"], {"axis": 0}, "1,c*n"),
        ("Squeeze", ["1,3,1"], {}, "3"),
        ("Squeeze", ["n,3,1"], {}, "float32[*]"),
        ("Squeeze", ["n,3,1"], {"axes": (0,), "version": 11}, "3,1"),
        ("Squeeze", ["2,3", (0,)], {}, "error: axis 0 has size 2, so it cannot be squeezed"),
        ("Unsqueeze", ["int64[]=n", (0, -1)], {}, "int64[1,1]=n"),
        ("Transpose", ["int64[2,3]=a,b,c,1,2,3"], {}, "int64[3,2]=a,1,b,2,c,3"),
        ("Concat", ["int64[1]=n", "int64[2]", "int64[1]=-1"], {"axis": 0}, "int64[4]=n,?,?,-1"),
        ("Concat", ["0,3", "0,4"], {"axis": 1}, "0,7"),
        ("Concat", ["0", "2,4"], {"axis": 1}, "2,4"),
        ("Concat", ["float32[*]", "2,4"], {"axis": 1}, "2,?"),
        ("Concat", ["2,3", "4,3"], {"axis": 1}, "error: input 1 has size 4 on axis 0, but input 0 has 2"),
        (
            "Concat",
            ["2", "int64[2]"],
            {"axis": 0},
            "error: the operands must have one dtype, but are float32 and int64",
        ),
        ("com.microsoft:QLinearConcat", [1.0, 0, "uint8[2]", 1.0, 0, "uint8[n]", 1.0, 0], {"axis": 0}, "uint8[n + 2]"),
        ("Split", ["7"], {"outputs": 3, "num_outputs": 3}, "3; 3; 1"),
        ("Split", ["6"], {"outputs": 4, "num_outputs": 4}, "2; 2; 2; 0"),
        ("Split", ["7"], {"outputs": 3}, "error: size 7 on axis 0 cannot be split into 3 equal parts"),
        ("Split", ["int64[3]=n,h,w", (1, 2)], {"outputs": 2}, "int64[1]=n; int64[2]=h,w"),
        ("Slice", ["n,t", (1,), (END,), (1,)], {}, "n,max(t - 1, 0)"),
        ("Slice", ["n,3", "int64[k]", "int64[k]", "int64[1]=0"], {}, "?,3"),
        ("Slice", ["t", (-3,), (END,)], {}, "min(t, 3)"),
        ("Slice", ["t", (0,), (10**9,)], {}, "t"),
        ("Slice", ["3000000000", (1,), (10**9,)], {}, "999999999"),
        ("Slice", ["t", (0,), (END,), (0,), (2,)], {}, "(t + 1)//2"),
        ("Slice", ["t", (-1,), (-END,), (0,), (-1,)], {}, "t"),
        ("Slice", ["4", (-9,), (-END,), (0,), (-1,)], {}, "1"),
        ("Slice", ["past + seq", "int64[1]=past", "int64[1]=past + seq"], {}, "seq"),
        ("Slice", ["int64[4]=n,c,h,w"], {"starts": (2,), "ends": (9,), "version": 9}, "int64[2]=h,w"),
        ("Pad", ["h,w", "int64[4]=0,1,p,-1"], {}, "h + p,w"),
        ("Pad", ["n,h,w", (1, 2), None, (-1,)], {}, "n,h,w + 3"),
        ("Pad", ["int64[2]=a,b", (1, 2)], {}, "int64[5]=0,a,b,0,0"),
        ("CenterCropPad", ["n,h,w", (5, 6)], {"axes": (1, 2)}, "n,5,6"),
        ("Expand", ["n,1", (2, 1, 4)], {}, "2,n,4"),
        ("Expand", ["int64[1]=n", (2,)], {}, "int64[2]=n,n"),
        ("Tile", ["n,3", "int64[2]=k,2"], {}, "k*n,6"),
        ("Tile", ["n,3", (2,)], {}, "error: there are 1 repeats for an input of rank 2"),
        ("DepthToSpace", ["n,8,h,w"], {"blocksize": 2}, "n,2,2*h,2*w"),
        ("SpaceToDepth", ["1,3,5,4"], {"blocksize": 2}, "error: the height 5 is not a multiple of 2"),
        ("Pack", ["uint8[n,8]"], {"bits": 3}, "uint8[n,3]"),
        ("Unpack", ["uint8[n,2]", 6], {"radix": 3, "group_size": 5}, "uint8[n,6]"),
        ("Gather", ["int64[3]=n,c,h", "int64[]=-1"], {}, "int64[]=h"),
        ("Gather", ["int64[3]=n,c,h", "int64[1]=0"], {}, "int64[1]=n"),
        ("Gather", ["n,9,4", "int64[a,b]"], {"axis": 1}, "n,a,b,4"),
        ("Gather", ["3,4", (0, 3)], {}, "error: index 3 is out of range on axis 0, which has size 3"),
        ("com.microsoft:TorchEmbedding", ["50,8", "int64[n,s]"], {}, "n,s,8"),
        ("GatherElements", ["n,9", "int64[n,k]"], {"axis": 1}, "n,k"),
        ("GatherND", ["n,h,w", "int64[n,k,1]"], {"batch_dims": 1}, "n,k,w"),
        ("com.microsoft:GatherBlockQuantized", ["uint8[9,16]", "int64[n]", "float16[9,1]"], {}, "float16[n,32]"),
        ("ScatterND", ["int64[3]=n,c,h", "int64[1,1]=1", "int64[1]=8"], {}, "int64[3]=n,8,h"),
        ("ScatterND", ["4,5", "int64[2,1]", "2,6"], {}, "error: the update has shape [2,6], but must have [2,5]"),
        ("OneHot", ["int64[n]", "float32[1]=5", "int32[2]"], {"axis": 0}, "int32[5,n]"),
        ("Range", ["int64[]=past", "int64[]=past + seq", "int64[]=1"], {}, "int64[seq]"),
        ("Range", ["int64[]=5", "int64[]=0", "int64[]=-2"], {}, "int64[3]=5,3,1"),
        ("Range", ["float32[]=0", "float32[]=1", "float32[]=0.25"], {}, "4"),
        ("Range", ["int64[]=0", "int64[]", "int64[]=1"], {}, "int64[?]"),
        ("ConstantOfShape", ["int64[1]=2"], {"value": data_of(INT64, (1,), (7,))}, "int64[2]=7,7"),
        ("ConstantOfShape", ["int64[2]=n,3"], {}, "n,3"),
        ("RandomUniform", [], {"shape": (2, 3), "dtype": 10}, "float16[2,3]"),
        ("Multinomial", ["n,5"], {"sample_size": 3}, "int32[n,3]"),
        ("Shape", ["n,c,h"], {"start": -2}, "int64[2]=c,h"),
        ("Size", ["n,4"], {}, "int64[]=4*n"),
        ("SequenceInsert", [["2", "3"], "4", -1], {}, "(2; 4; 3)"),
        ("SequenceInsert", [["2"], "4", 2], {}, "error: index 2 is out of range for 1 items"),
        ("SequenceErase", [["2", "3"]], {}, "(2)"),
        ("SplitToSequence", ["7", 3], {}, "(3; 3; 1)"),
        ("SplitToSequence", ["n,4"], {"keepdims": 0}, "n of 4"),
        ("ConcatFromSequence", [Repeated(tensor("2,4"), symbol("k"))], {"axis": 0}, "2*k,4"),
        ("ConcatFromSequence", [["n", "n"]], {"axis": -1, "new_axis": 1}, "n,2"),
        ("OptionalHasElement", [NONE], {}, "bool[]=false"),
        ("OptionalHasElement", [UNKNOWN], {}, "bool[]"),
        ("OptionalGetElement", [NONE], {}, "error: the optional value is empty"),
    ],
)
def test_result(op, operands, options, expected):
    assert result("onnx", op, *operands, **options) == expected


@pytest.mark.parametrize(
    ("op", "operands", "options", "contract"),
    [
        ("Reshape", ["n,s,8", "int64[4]=n,s,2,4"], {}, []),
        ("Reshape", ["n", (4, -1)], {}, ["n % 4 == 0"]),
        ("Reshape", ["n,8", (0, -1)], {}, ["n >= 1"]),
        ("Concat", ["a,3", "b,3"], {"axis": 1}, ["a == b"]),
        ("Slice", ["t", (5,), (9,)], {}, []),
        ("Pad", ["t", (3, 0)], {"mode": "reflect"}, ["t >= 4"]),
        ("Gather", ["t,4", 2], {}, ["t >= 3"]),
        ("SpaceToDepth", ["n,3,h,8"], {"blocksize": 2}, ["h % 2 == 0"]),
    ],
)
def test_requirements(op, operands, options, contract):
    assert needs("onnx", op, *operands, **options) == contract


def test_the_pieces_of_a_split_keep_their_own_lengths():
    (pieces,) = apply("onnx", "SplitToSequence", "n,t", 3, axis=1).results
    assert spell(pieces) == "(t + 2)//3 of n,?"
    assert result("onnx", "SequenceAt", pieces, 0) == "n,min(t, 3)"
    assert result("onnx", "ConcatFromSequence", pieces, axis=1) == "n,t"


def test_a_range_of_positions_limits_the_length():
    analysis = shapelens.load(model_path("onnx/net_gpt2_cache_script")).symbolic()
    assert analysis.evaluate(batch=1, past=60, seq=4).ok
    assert not analysis.evaluate(batch=1, past=61, seq=4).ok


def test_a_mask_must_cover_the_positions_that_index_it():
    analysis = shapelens.load(model_path("onnx/net_llama_cache_dynamo")).symbolic({"attention_mask": "batch,total"})
    assert analysis.evaluate(batch=1, past=56, seq=4, total=60).ok
    assert not analysis.evaluate(batch=1, past=56, seq=4, total=59).ok
