from itertools import pairwise

from shapelens.formats.lite.operators import TABLE
from shapelens.ir.values import Tensor, Undecided, Value
from shapelens.rules import creation
from shapelens.rules.arguments import Dims, Ints, as_dims, as_ints
from shapelens.rules.context import Context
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
from shapelens.rules.sources import Attr, Computed, Input, Inputs, Operands

AXIS = Attr("axis")
MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")
BLOCKS = Input(1, "block_shape", "block_size")


def _layout(name: str) -> Computed:
    def find(node: Operands) -> str:
        layout = node.op.attributes[name]
        return {0: "NCHW", 1: "NHWC"}.get(layout, str(layout))

    return Computed(find)


def _strided_slice(
    ctx: Context, x: Tensor, starts: Dims, stops: Dims, fourth: Value | None, fifth: Dims | None, masks: Ints
) -> Tensor:
    """Two operators under one name: a fifth input makes the fourth the axes."""
    if fourth is not None and fifth is not None:
        if any(masks):
            raise Undecided("a slice has both axes and masks")
        return slicing.slice_in_order(ctx, x, starts, stops, as_ints(ctx, fourth), fifth)
    begin, end, ellipsis, new_axis, shrink = masks
    steps = None if fourth is None else as_dims(ctx, fourth)
    # The runtime takes an ellipsis for exactly one whole axis.
    begin, end = begin | ellipsis, end | ellipsis
    return slicing.strided_slice(ctx, x, starts, stops, steps, begin, end, 0, new_axis, shrink, clamps=False)


def _transpose(ctx: Context, x: Tensor, order: Ints | None) -> Tensor:
    """The converter's changes of layout have four axes at any rank: at rank 3 they swap two, and at others none."""
    if order and x.dims is not None and len(order) != x.rank:
        order = (0, 2, 1) if (len(order), x.rank) == (4, 3) else tuple(range(x.rank))
    return reordering.transpose(ctx, x, order or None)


def _require_ascending(ctx: Context, axes: Ints, rank: int) -> None:
    """The runtime walks the axes once from the front, and so passes over or refuses one that comes too late."""
    if any(first >= second for first, second in pairwise(ctx.axis(axis, rank) for axis in axes)):
        raise Undecided("its axes are not in ascending order, which the runtime misreads")


def _squeeze(ctx: Context, x: Tensor, axes: Ints = ()) -> Tensor:
    if x.dims is not None:
        _require_ascending(ctx, axes, x.rank)
    return reshaping.squeeze(ctx, x, axes)


def _unsqueeze(ctx: Context, x: Tensor, axes: Ints) -> Tensor:
    if x.dims is not None:
        _require_ascending(ctx, axes, x.rank + len(axes))
    return reshaping.unsqueeze(ctx, x, axes)


def _broadcast_to(ctx: Context, x: Tensor, shape: Value) -> Tensor:
    sizes = reshaping.sizes_in(ctx, shape) or ()
    if x.dims is not None and len(sizes) != x.rank and -1 in sizes:
        raise Undecided("the runtime counts the place of a -1 from the front, but broadcasts from the back")
    return repeating.expand(ctx, x, shape, keeps=True)


bind = TABLE.binder("layout")
bind("Reshape", reshaping.reshape, zero_copies=True)
bind("Flatten", reshaping.to_matrix, axis=AXIS)
bind("FlattenGrad", reshaping.reshape)
bind("Squeeze", _squeeze, axes=Input(1, "axis"))
bind("Unsqueeze ExpandDims", _unsqueeze, axes=Input(1, "axis"))
bind("Transpose", _transpose)
bind("FormatTranspose", reordering.change_layout, source=_layout("src_format"), target=_layout("dst_format"))
bind("ReverseV2", reordering.reverse, axes=Input(1, "axis", default=()))
bind("ReverseSequence", reordering.reverse_sequences, time_axis=Attr("seq_dim"), batch_axis=Attr("batch_dim"))
bind("Concat", parts.concat, parts=Inputs(), axis=AXIS)
bind("Stack", parts.stack, parts=Inputs(), axis=AXIS)
bind("Unstack", splitting.unstack_outputs, axis=AXIS)
bind("Split", splitting.split_outputs, lengths=Input(1, "size_splits"), axis=AXIS, stated_count=Attr("output_num"))
bind(
    "SplitWithOverlap",
    splitting.split_overlapping,
    axis=Attr("split_dim"),
    ratios=Attr("ratio"),
    before=Attr("extend_top"),
    after=Attr("extend_bottom"),
)
bind("SliceFusion", slicing.slice_sizes, axes=Attr("axes"))
bind(
    "StridedSlice",
    _strided_slice,
    fourth=Input(3),
    fifth=Input(4),
    masks=Computed(lambda node: tuple(node.op.attributes[name] for name in MASKS)),
)
bind("StridedSliceGrad", creation.fill_new)
# The runtime mirrors margins of any width, so those modes need no more than repeating the edge does.
PAD_MODE = Attr("padding_mode").via(lambda mode: "constant" if mode == "CONSTANT" else "edge")
bind(
    "PadFusion", padding.pad_axes, amounts=Input(1, "paddings"), mode=PAD_MODE, fill=Attr("constant_value"), cuts=False
)
bind("TileFusion", repeating.tile_axes, axes=Attr("dims"))
bind("BroadcastTo", _broadcast_to, shape=Input(1, "shape", default=()))
bind("DepthToSpace", blocks.depth_to_space, block=Attr("block_size"), layout="NHWC")
bind("SpaceToDepth", blocks.space_to_depth, block=Attr("block_size"), layout="NHWC")
bind(
    "SpaceToBatch SpaceToBatchND",
    blocks.space_to_batch,
    blocks=BLOCKS,
    margins=Input(2, "paddings"),
    channels_last=True,
)
bind("BatchToSpace BatchToSpaceND", blocks.batch_to_space, blocks=BLOCKS, margins=Input(2, "crops"), channels_last=True)
bind("Splice", blocks.splice, context=Attr("context"), frames=Attr("forward_indexes"), width=Attr("output_dim"))
bind("Tril Triu", diagonals.mask_matrices)
