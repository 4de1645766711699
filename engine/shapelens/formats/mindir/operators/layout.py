from shapelens.formats.mindir.operators import TABLE
from shapelens.formats.mindir.operators.layer_arguments import dtype_argument
from shapelens.rules import control, creation, elementwise
from shapelens.rules.layout import (
    blocks,
    diagonals,
    padding,
    parts,
    reordering,
    repeating,
    reshaping,
    slicing,
    splitting,
)
from shapelens.rules.sources import Attr, Computed, Input, Operands

IS_COMPILED = Computed(lambda node: "axis" not in node.op.attributes)
"""The releases that take the axis as an input are also more lenient."""
MODE = Attr("mode")
IN_HALVES = Attr("paddings_contiguous").via(lambda contiguous: not contiguous)
IMAGE_LAYOUT = Attr("format", "data_format").via(lambda layout: "NHWC" if layout in (1, "NHWC") else "NCHW")


def _operands(node: Operands) -> object:
    """The tensors to join: one tuple, or in the oldest files an input each."""
    has_axis = "axis" in node.op.attributes
    return tuple(node.inputs) if not node.inputs or (has_axis and len(node.inputs) > 1) else node.inputs[0]


bind = TABLE.binder("layout")
bind("Identity identity IdentityN TensorMove Clone Contiguous Copy Detach StopGradient", control.identity)
bind("AShardIdentity ConvertToDynamic GpuConvertToDynamicShape ErrorOnDynamicShapeInput", control.identity)
bind("ConvertToAdapterTensor ConvertToMsTensor InplaceStopGradient InsertGradientOf HookBackward", control.identity)
bind("MoveTo CopyToDevice CopyToHost FormatCast Reshard SameTypeShape CheckBprop", control.identity)
bind("DataFormatDimMap DataFormatVecPermute", elementwise.same)

bind("Reshape View FlattenGrad", reshaping.reshape, shape=Input(1, "shape"))
bind("ViewAs", reshaping.reshape_like)
bind("ViewDtype", reshaping.reinterpret, dtype=dtype_argument(Input(1)))
bind("AsStrided", reshaping.strided_view, offset=Input(3))
bind("Flatten", reshaping.to_matrix)
bind("FlattenExt", reshaping.flatten, first=Input(1), last=Input(2))
bind("Squeeze", reshaping.squeeze, axes=Input(1, "axis"), keeps_others=IS_COMPILED)
bind("ExpandDims ExpandDimsView Unsqueeze", reshaping.unsqueeze, axes=Input(1, "axis"))

bind("Transpose TransposeView ConjugateTranspose", reordering.transpose, order=Input(1, "perm"))
bind("TransposeExt TransposeExtView", reordering.swap_axes)
bind("TExt", reordering.transpose_matrix)
bind("ReverseV2", reordering.reverse, axes=Input(1, "axis"))
bind("Roll", reordering.roll, shifts=Input(1, "shift"), axes=Input(2, "axis"))
bind("ReverseSequence", reordering.reverse_sequences, time_axis=Attr("seq_dim"), batch_axis=Attr("batch_dim"))

AXIS = Computed(lambda node: node.op.attributes.get("axis", node.inputs[-1] if len(node.inputs) > 1 else None))
bind(
    "Concat ParallelConcat SequenceConcat",
    parts.join_sequence,
    parts=Computed(_operands),
    axis=AXIS,
    promotes=IS_COMPILED,
)
bind(
    "Stack Pack StackExt SequenceStack",
    parts.join_sequence,
    parts=Computed(_operands),
    axis=AXIS,
    new_axis=True,
    promotes=IS_COMPILED,
)
bind("Split", splitting.split_evenly, axis=Input(1, "axis"), count=Input(2, "output_num", default=1))
bind("SplitV", splitting.split, lengths=Attr("size_splits"), axis=Attr("split_dim"))
bind("SplitWithSize SplitWithSizeView", splitting.split, axis=Input(2))
bind("SplitTensor SplitTensorView", splitting.split_every, axis=Input(2))
bind("Chunk ChunkView", splitting.chunk, axis=Input(2))
bind("Unstack Unpack UnstackExt UnstackExtView SequenceUnstack", splitting.unstack, axis=Input(1, "axis"))

bind("Slice", slicing.slice_sizes, starts=Input(1, "begin"), lengths=Input(2, "size"))
bind("SliceExt SliceExtView", slicing.slice_axis)
bind("Narrow NarrowView", slicing.narrow)
bind("SelectExt SelectExtView", slicing.pick)
bind("SelectView", slicing.pick, index=Input(1), axis=Input(2))
bind(
    "StridedSlice StridedSliceV2",
    slicing.strided_slice,
    starts=Input(1, "begin"),
    stops=Input(2, "end"),
    steps=Input(3, "strides"),
    begin_mask=Input(4, "begin_mask"),
    end_mask=Input(5, "end_mask"),
    ellipsis_mask=Input(6, "ellipsis_mask"),
    new_axis_mask=Input(7, "new_axis_mask"),
    shrink_axis_mask=Input(8, "shrink_axis_mask"),
)
bind("TensorCopySlices", slicing.write_slice)
bind("SliceGrad", slicing.slice_gradient)
bind("StridedSliceGrad", creation.fill_new, shape=Input(1, "shapex"))
bind("StridedSliceV2Grad", creation.fill_new, x=Input(4), shape=Input(0))

bind("Pad", padding.pad_axes, amounts=Attr("paddings"), cuts=False)
bind("MirrorPad", padding.pad_axes, mode=MODE, cuts=False)
bind("MirrorPadGrad", padding.unpad)
bind("PadV3", padding.pad_last_axes, mode=MODE, in_halves=IN_HALVES)
bind("PadV3Grad", padding.pad_last_axes, in_halves=IN_HALVES, undo=True)
bind("ConstantPadND", padding.pad_last_axes)
bind("Padding", padding.widen, width=Attr("pad_dim_size"))
for axes in (1, 2, 3):
    bind(f"ReflectionPad{axes}D", padding.pad_image, axes=axes, mode="reflect")
    bind(f"ReplicationPad{axes}D", padding.pad_image, axes=axes, mode="edge")
    bind(f"ReflectionPad{axes}DGrad ReplicationPad{axes}DGrad", padding.pad_last_axes, amounts=Input(2), undo=True)

bind("BroadcastTo BroadcastToView DynamicBroadcastTo Expand", repeating.broadcast_to, shape=Input(1, "shape"))
bind("ExpandAs", repeating.broadcast_like)
bind("Tile", repeating.tile, repeats=Input(1, "multiples"))
bind("Repeat", repeating.tile, skips_axes=False)
bind(
    "RepeatInterleave RepeatInterleaveInt RepeatInterleaveTensor", repeating.repeat_each, axis=Input(2), length=Input(3)
)
bind("RepeatInterleaveGrad", repeating.repeat_each_gradient)
bind("Meshgrid", repeating.meshgrid, swaps=Input(1, "indexing", default="xy").via(lambda mode: mode in (1, "xy")))

bind("DepthToSpace", blocks.depth_to_space, block=Attr("block_size"), layout=IMAGE_LAYOUT)
bind("SpaceToDepth", blocks.space_to_depth, block=Attr("block_size"), layout=IMAGE_LAYOUT)
bind("PixelShuffle", blocks.pixel_shuffle)
bind("ChannelShuffle", blocks.shuffle_channels, groups=Attr("group"))
BLOCKS = Input(1, "block_shape", "block_size")
bind("SpaceToBatch SpaceToBatchND", blocks.space_to_batch, blocks=BLOCKS, margins=Attr("paddings"))
bind("BatchToSpace BatchToSpaceND BatchToSpaceNDV2", blocks.batch_to_space, blocks=BLOCKS, margins=Input(2, "crops"))

bind("Tril Triu TrilExt MatrixBandPart", diagonals.mask_matrices)
bind("FillDiagonal InplaceFillDiagonal", diagonals.fill_diagonal)
bind("Diag", diagonals.outer_diagonal)
bind("DiagPart", diagonals.outer_diagonal_part)
bind("DiagExt", diagonals.to_or_from_diagonal, offset=Input(1))
bind(
    "Diagonal DiagonalView",
    diagonals.diagonal,
    offset=Input(1, "offset"),
    first=Input(2, "dim1"),
    second=Input(3, "dim2"),
)
bind("MatrixDiag", diagonals.from_band)
bind("MatrixDiagV3", diagonals.from_band, offsets=Input(1), rows=Input(2), columns=Input(3))
bind("MatrixDiagPart", diagonals.band_part)
bind("MatrixDiagPartV3", diagonals.band_part, offsets=Input(1))
bind("MatrixSetDiag", diagonals.set_band)
bind("MatrixSetDiagV3", diagonals.set_band, offsets=Input(2))
