"""The helpers that `x[i, :, j]` compiles to when sizes are dynamic.

They turn every entry of the index into a tensor of places and give the shapes that broadcast those against each
other. Each knows the kinds of the entries, as eight TypeIds of which the unused ones are 0.
"""

from __future__ import annotations

from typing import Any

from shapelens.formats.mindir.operators import TABLE
from shapelens.ir.values import Items, Scalar, Tensor, Undecided, Value
from shapelens.rules.arguments import Dims, Ints, Tensors, as_dims, as_ints, as_tensor
from shapelens.rules.context import Context
from shapelens.rules.elementwise import broadcast_shapes
from shapelens.rules.layout.spans import Span, from_front, require_place, span_length
from shapelens.rules.shapes import numbers
from shapelens.rules.sources import Attr, Computed, Inputs
from shapelens.symbolic import Dim, eq, ge, maximum, minimum, select
from shapelens.types import INT64

NEW_AXIS, ELLIPSIS, SLICE, TENSOR = 7, 9, 15, 17
MAX_ENTRIES = 8


def _named(kinds: Ints) -> int:
    return sum(kind not in (0, ELLIPSIS) for kind in kinds)


def _unnamed(ctx: Context, x: Tensor, kinds: Ints, added: int) -> int:
    """How many axes no entry names, when `added` of the entries are new axes."""
    count = x.rank + added - _named(kinds)
    ctx.require(0 <= count <= x.rank, "{} indices do not fit an input of rank {}", _named(kinds) - added, x.rank)
    return count


def _axis_of(ctx: Context, x: Tensor, entry: int, kinds: Ints, new_axes: int) -> int:
    """The axis that an entry indexes. Each bit of `new_axes` is an entry that indexes none."""
    entry = ctx.axis(entry, MAX_ENTRIES)
    axis = entry - (new_axes & ((1 << entry) - 1)).bit_count() if kinds else 0
    if ELLIPSIS in kinds[: entry + 1]:
        axis += x.rank + new_axes.bit_count() - _named(kinds) - 1
    return ctx.axis(axis, x.rank)


def _slice_places(
    ctx: Context, x: Tensor, start: Dim, stop: Dim, step: Dim, absent: Ints, entry: int, kinds: Ints, new_axes: int
) -> Items:
    """The places (a column, outside a tuple), the shape of the slice, its three numbers, and whether it is empty."""
    size = x.shape[_axis_of(ctx, x, entry, kinds, new_axes)]
    ctx.require(len(absent) == 3, "a slice has 3 numbers, not {}", len(absent))
    first, end, step = (
        default if is_absent else given
        for default, is_absent, given in zip((0, size, 1), absent, (start, stop, step), strict=True)
    )
    if ge(step, 1) is not True:
        raise Undecided("the kernel has its own bounds for a slice that may run backwards")
    count = span_length(ctx, Span(first, end, step), size)
    bounds = [minimum(maximum(from_front(place, size), 0), size) for place in (first, end)]
    others = numbers((*bounds, step, select(eq(count, 0), 1, 0)))
    return Items((Tensor(INT64, (count,) if kinds else (count, 1)), numbers((count, *x.shape[1:])), *others.items))


def _places(ctx: Context, x: Tensor, index: Value, origin: str, entry: int, kinds: Ints, new_axes: int) -> Tensor:
    if origin == "ellipsis_index":
        ctx.require(ELLIPSIS in kinds and entry >= 0, "its index has no ellipsis that covers axis {}", entry)
        # Here `entry` counts the axes that the ellipsis covers.
        covered = x.shape[kinds.index(ELLIPSIS) :][: x.rank - _named(kinds)]
        return Tensor(INT64, (covered[entry] if entry < len(covered) else 1,))
    axis = _axis_of(ctx, x, entry, kinds, 0 if origin == "none_index" else new_axes)
    size = x.shape[axis]
    if origin == "none_index":
        return Tensor(INT64, (size,))
    if origin == "bool_sequence_index":
        mask = as_ints(ctx, index)
        ctx.agree(len(mask), size, "the mask has size {} where the input has {}, on axis {}", axis)
        return Tensor(INT64, (sum(mask),))
    for place in as_dims(ctx, index):
        require_place(ctx, place, size, axis)
    return Tensor(INT64, as_tensor(ctx, index).dims)


def _index_shapes(ctx: Context, x: Tensor, place: int, entries: Tensors, kinds: Ints, added: int, use: str) -> Items:
    """Where the tensor entries' axes go, their broadcast, its shape and the result's, and a shape for each slice.

    The entries for an ellipsis come after all the others, and so do their shapes.
    """
    named = _named(kinds)
    covered = _unnamed(ctx, x, kinds, added) if ELLIPSIS in kinds else 0
    given = [kind for kind in kinds if kind not in (0, ELLIPSIS)] + [SLICE] * covered
    before = kinds.index(ELLIPSIS) if covered > 0 else named
    order = [*range(before), *range(named, len(given)), *range(before, named)]

    def shape_at(at: int) -> Dims:
        ctx.require(at < len(entries), "it has {} indices where {} are due", len(entries), len(given))
        return entries[at].shape

    fancy = broadcast_shapes(ctx, *[shape_at(at) for at in order if given[at] == TENSOR])
    if use == "setitem_by_tuple_with_tensor" and len(fancy) < 2:
        fancy = (1, *fancy)
    if not use.startswith("setitem"):
        spots = [spot for spot, at in enumerate(order) if given[at] == TENSOR]
        place = spots[0] if spots and spots[-1] - spots[0] == len(spots) - 1 else 0
    if use == "pre_setitem_by_tuple":
        return Items((Scalar(INT64, place), numbers(fancy)))
    lengths = {at: shape_at(at)[ctx.axis(0, entries[at].rank)] for at in order if given[at] != TENSOR}
    place = min(place, len(lengths))

    def around(middle: Dims, sizes: list[Dim]) -> Items:
        return numbers((*sizes[:place], *middle, *sizes[place:]))

    slices = [
        around((1,) * len(fancy), [length if at == own else 1 for at, length in lengths.items()])
        for own in sorted(lengths)
    ]
    shapes = (numbers(fancy), around(fancy, [1] * len(lengths)), around(fancy, list(lengths.values())), *slices)
    return Items((Scalar(INT64, place), *shapes, *[numbers((0,))] * (MAX_ENTRIES - len(slices))))


def _value_shape(
    ctx: Context, x: Tensor, value: Tensor, is_void: Dim, fancy: Dims, place: int, kinds: Ints, flags: Ints, added: int
) -> Items:
    """For `x[index] = value`: whether it writes nothing (0), all (1) or some (-1), and `value` without the new axes."""
    has_true, has_sequence, writes_all = flags
    kept, whole = [], [True] * _unnamed(ctx, x, kinds, added)
    for kind in kinds:
        kept += {NEW_AXIS: [False], SLICE: [True], ELLIPSIS: whole}.get(kind, [])
    if place != -1:
        place = min(place, len(kept))
        kept[place:place] = [False] if has_true and not has_sequence else [True] * len(fancy)
    kept += [] if ELLIPSIS in kinds else whole
    ctx.require(value.rank <= len(kept), "the value has rank {}, but its place has rank {}", value.rank, len(kept))
    shape = [size for size, stays in zip(value.shape, kept[len(kept) - value.rank :], strict=True) if stays]
    place = max(place - [*kept, True].index(True), 0)
    extent = select(ge(is_void, 1), 0, 1 if writes_all else -1)
    return Items((Scalar(INT64, extent), numbers(shape), Scalar(INT64, place)))


def _new_axis_place(ctx: Context, x: Tensor, entry: int, kinds: Ints, added: int) -> Scalar:
    """Where an entry's axis is once `added` new axes are in place."""
    after_ellipsis = ELLIPSIS in kinds[: entry + 1]
    return Scalar(INT64, entry + (_unnamed(ctx, x, kinds, added) - 1 if after_ellipsis else 0))


def _full_slice(
    ctx: Context, x: Tensor, starts: Dims, stops: Dims, steps: Dims, kinds: Ints, no_start: int, no_stop: int
) -> Items:
    """The starts, stops and steps on every axis. The masks count the ellipsis, and are used only after it."""
    ctx.require(ELLIPSIS in kinds, "its index has no ellipsis")
    place, count = kinds.index(ELLIPSIS), _unnamed(ctx, x, kinds, 0)
    given = list(zip(starts, stops, steps, strict=True))
    spans = given[:place] + [(0, size, 1) for size in x.shape[place : place + count]]
    for entry, (start, stop, step) in enumerate(given[place:], place + 1):
        size, forwards = x.shape[len(spans)], ge(step, 0)
        start = select(forwards, 0, -1) if no_start >> entry & 1 else start
        spans.append((start, select(forwards, size, -size - 1) if no_stop >> entry & 1 else stop, step))
    return Items(tuple([numbers([span[part] for span in spans]) for part in range(3)]))


def _without_picked(ctx: Context, x: Tensor, kinds: Ints) -> Items:
    """A slice's shape without the axes that numbers picked.

    After an ellipsis the kernel drops the next axis instead, and then cuts the shape to its due length.
    """
    count = _unnamed(ctx, x, kinds, 0)
    picked = [at + count * (ELLIPSIS in kinds[:at]) for at, kind in enumerate(kinds) if kind == TENSOR]
    return numbers([size for axis, size in enumerate(x.shape) if axis not in picked][: x.rank - len(picked)])


KINDS = Attr("tuple_index_types", default=())
ADDED = Attr("expand_dims_cnt", default=0)
ENTRY: dict[str, Any] = {
    "entry": Attr("tuple_index_axis", default=0),
    "kinds": KINDS,
    "new_axes": Attr("expand_dims_mask", default=0),
}

# Before 2.3 these gave tensors, in another order.
bind = TABLE.binder("shape")
bind("SliceToIndices", _slice_places, since=203, absent=Attr("init_by_none"), **ENTRY)
bind("NormalizeTupleIndex", _places, origin=Attr("origin_index_type"), **ENTRY)
bind("NormalizeDimIndex", _new_axis_place, entry=ENTRY["entry"], kinds=KINDS, added=ADDED)
bind("EllipsisToSlice", _full_slice, since=203, kinds=KINDS, no_start=Attr("begin_mask"), no_stop=Attr("end_mask"))
bind("GetSqueezeSliceShape", _without_picked, since=203, kinds=KINDS)
bind(
    "GetTupleIndexInfo",
    _index_shapes,
    since=203,
    entries=Inputs(2),
    kinds=KINDS,
    added=ADDED,
    use=Attr("tuple_index_info_type", default=""),
)
bind(
    "RemoveExpandedDims",
    _value_shape,
    since=203,
    kinds=KINDS,
    added=ADDED,
    flags=Computed(lambda node: tuple(map(node.op.attributes.get, ("has_true", "has_sequence", "empty_indices_out")))),
)
