from typing import Any

from shapelens.formats.onnx.dtypes import dtype_of
from shapelens.formats.onnx.operators import TABLE
from shapelens.ir.values import Tensor, Value
from shapelens.rules import elementwise
from shapelens.rules.layout import (
    blocks,
    diagonals,
    packing,
    padding,
    parts,
    reordering,
    repeating,
    reshaping,
    slicing,
    splitting,
)
from shapelens.rules.sources import Attr, Computed, Input, Inputs, Operands, Source

AXIS = Attr("axis")
CODES: dict[str, Any] = {"axis": AXIS, "bits": Attr("bits"), "radix": Attr("radix"), "group": Attr("group_size")}


def _one_for_each_axis(bounds: Source) -> Source:
    """Bounds that were themselves sliced from data have a length that only the list of axes tells."""

    def find(node: Operands) -> Value | None:
        found, axes = bounds.find(node), Input(3).find(node)
        if isinstance(found, Tensor) and isinstance(axes, Tensor) and found.dims and not isinstance(found.size, int):
            return found.with_shape(axes.dims)
        return found

    return Computed(find)


bind = TABLE.binder("layout")
bind(
    "Reshape",
    reshaping.reshape,
    shape=Input(1, "shape"),
    zero_copies=Attr("allowzero", default=0).via(lambda allowed: not allowed),
)
bind("Flatten", reshaping.to_matrix, axis=AXIS)
bind("Squeeze", reshaping.squeeze, axes=Input(1, "axes"))
bind("Unsqueeze com.microsoft:ExpandDims", reshaping.unsqueeze, axes=Input(1, "axes"))
bind("BitCast", reshaping.reinterpret, dtype=Attr("to").via(dtype_of))
bind("MemcpyFromHost MemcpyToHost", elementwise.same)
bind("Transpose", reordering.transpose, order=Attr("perm"))
bind(
    "ReverseSequence",
    reordering.reverse_sequences,
    time_axis=Attr("time_axis"),
    batch_axis=Attr("batch_axis", default=1),
)
bind("Concat", parts.concat, parts=Inputs(), axis=Attr("axis", default=1), skips_empty=True)
bind("com.microsoft:QLinearConcat", parts.concat, parts=Computed(lambda node: tuple(node.inputs[2::3])), axis=AXIS)
bind(
    "Split",
    splitting.split_outputs,
    lengths=Input(1, "split"),
    axis=AXIS,
    last_is_short=Computed(lambda node: "num_outputs" in node.op.attributes),
    stated_count=Attr("num_outputs"),
)
bind(
    "Slice DynamicSlice",
    slicing.slice_axes,
    starts=_one_for_each_axis(Input(1, "starts")),
    stops=_one_for_each_axis(Input(2, "ends")),
    axes=Input(3, "axes"),
    steps=Input(4),
)
bind(
    "Pad com.microsoft:Pad",
    padding.pad_axes,
    amounts=Input(1, "pads", "paddings"),
    fill=Input(2, "value"),
    axes=Input(3),
    mode=Attr("mode"),
    in_halves=True,
)
bind("CenterCropPad", padding.crop_or_pad, axes=Attr("axes"))
bind("Expand", repeating.expand)
bind("Tile", repeating.tile, since=6, adds_axes=False, skips_axes=False)
bind("DepthToSpace", blocks.depth_to_space, block=Attr("blocksize"))
bind("SpaceToDepth", blocks.space_to_depth, block=Attr("blocksize"))
bind("Trilu com.microsoft:Trilu", diagonals.mask_matrices)
bind("Pack", packing.pack, word=Attr("output_type").via(dtype_of), **CODES)
bind("Unpack", packing.unpack, **CODES)
