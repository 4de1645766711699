from shapelens.formats.mindir.operators import TABLE
from shapelens.formats.mindir.operators.layer_arguments import dtype_argument
from shapelens.rules import effects, sequences, shapes
from shapelens.rules.sources import Attr, Input, Inputs
from shapelens.symbolic import eq, ge, gt, le, lt, maximum, minimum

bind = TABLE.binder("shape")
bind("Shape", shapes.shape_tuple)
bind("TensorShape DynamicShape", shapes.shape_of)
bind("Size", shapes.size_number)
bind("Rank", shapes.rank_number)
bind("DType", shapes.dtype_of)
bind("shape_mul", shapes.count_of)
bind("InvertPermutation", shapes.inverse_permutation)
bind("DynamicBroadcastGradientArgs", shapes.gradient_axes)
bind("ConcatOffset", shapes.concat_offsets, axis=Attr("axis"))
bind("TileSize", shapes.tile_counts)

bind("TupleToTensor ListToTensor TupleToArray ScalarToArray", sequences.to_tensor, dtype=dtype_argument(Input(1)))
bind("TensorToTuple", sequences.to_items)
bind("TensorToList", sequences.to_items, is_list=True)
bind("ListToTuple", sequences.retyped, is_list=False)
bind("TupleToList", sequences.retyped, is_list=True)
bind("make_range", sequences.number_range, bounds=Inputs())
bind("sequence_len", sequences.length_of, as_number=True)
bind("ListAppend", sequences.insert)
bind("ListInsert", sequences.insert, index=Input(1), item=Input(2), clamps=True)
bind("tuple_setitem list_setitem TupleSetItem ListSetItem", sequences.set_item)
bind("SequenceAdd", sequences.chain)
bind("SequenceAddOffset", shapes.chain_offsets)
bind("SequenceMul", sequences.repeat)
bind("SequenceSlice", sequences.subsequence)
bind("SequenceSliceSetItem", sequences.set_subsequence)
bind("SequenceZerosLike ShapeMulGrad", sequences.blank)
bind("SequenceSliceGrad", sequences.blank, value=Input(1))
bind("InSequence", sequences.contains)
bind("SequenceCount", sequences.count_matches)
bind("SequenceIndex", sequences.find, start=Input(2), stop=Input(3))
bind("SequenceMax", sequences.extreme, choose=maximum)
bind("SequenceMin", sequences.extreme, choose=minimum)
bind("SequenceAddN", sequences.add_items)
for name, test in {"equal": eq, "lt": lt, "le": le, "greater_than": gt, "greater_equal": ge}.items():
    bind(f"tuple_{name} list_{name}", sequences.compare, test=test)

bind("JoinedStr", effects.join_text, pieces=Inputs())
bind("raise", effects.stop, message=Inputs(1, -1))
bind("Assert", effects.check)
bind("Print", effects.report, size=1)
bind("ScalarSummary ImageSummary TensorSummary HistogramSummary", effects.report, size=0)
