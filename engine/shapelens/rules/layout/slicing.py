"""Operators that take or write a range of places on each axis."""

from __future__ import annotations

from collections.abc import Mapping

from shapelens.ir.values import Tensor
from shapelens.rules import series
from shapelens.rules.arguments import Dims, Ints
from shapelens.rules.context import Context
from shapelens.rules.elementwise import equal_shapes, same_dtype
from shapelens.rules.layout.contents import along, distinct_axes, never_negative, small
from shapelens.rules.layout.reshaping import may_be_placeholder, without
from shapelens.rules.layout.spans import Span, from_front, is_beyond, require_place, span_length
from shapelens.symbolic import Dim, all_of, eq, ge, le, lt, maximum, minimum, select

_CROSSED = "steps of {} lead from {} away from {} on axis {}"


def cut(ctx: Context, x: Tensor, spans: Mapping[int, Span]) -> Tensor:
    """`x` with each of these axes cut to its span."""
    shape, elements = list(x.shape), x.elements
    for axis, span in spans.items():
        if elements is not None:
            sizes, fixed = small(shape), span.fixed()
            elements = along(elements, sizes, axis, range(sizes[axis])[fixed]) if sizes and fixed else None
        shape[axis] = span_length(ctx, span, shape[axis])
    extremes = x.extremes if tuple(shape) == x.dims else None
    if x.elements and elements is None and len(spans) == 1:
        extremes = _positions_in(x, *next(iter(spans.items())), shape)
    part = Tensor(x.dtype, tuple(shape), elements, x.layout, extremes)
    return part if x.series is None else _series_in(x, spans, part)


def _series_in(x: Tensor, spans: Mapping[int, Span], part: Tensor) -> Tensor:
    cuts = [(axis, span) for axis, span in spans.items() if span != Span()]
    if not cuts:
        return series.sliced(x, part, 0, 1)
    axis, (start, _, step) = cuts[0]
    if len(cuts) > 1 or not series.runs_along(x, axis) or not never_negative(step):
        return part
    return series.sliced(x, part, maximum(from_front(0 if start is None else start, x.shape[axis]), 0), step)


def _positions_in(x: Tensor, axis: int, span: Span, shape: list[Dim]) -> tuple[Dim, Dim] | None:
    """The extremes of a run of consecutive integers after a forward slice, as models take of stored positions."""
    numbers, start = x.elements or (), 0 if span.start is None else span.start
    if type(first := numbers[0]) is not int or span.step != 1 or not never_negative(start):
        return None
    is_run = x.shape[axis] == len(numbers) and numbers == tuple(range(first, first + len(numbers)))
    return (first + start, first + start + shape[axis] - 1) if is_run else None


def pick(ctx: Context, x: Tensor, axis: int, index: Dim) -> Tensor:
    """One place of an axis, which is dropped."""
    axis = ctx.axis(axis, x.rank)
    require_place(ctx, index, x.shape[axis], axis)
    elements = None
    if x.elements is not None and isinstance(index, int) and (sizes := small(x.shape)):
        elements = along(x.elements, sizes, axis, [index % sizes[axis]])
    elif x.series is not None and series.runs_along(x, axis):
        elements = series.numbers_at(x, (index,))
    return Tensor(x.dtype, without(x.shape, axis), elements)


def slice_axes(
    ctx: Context, x: Tensor, starts: Dims, stops: Dims, axes: Ints | None = None, steps: Dims | None = None
) -> Tensor:
    """As in Python, but a backward slice never starts before place 0, and its largest stop is "to the end"."""
    if x.dims is None:
        return x
    axes = tuple(range(len(starts))) if axes is None else axes
    steps = steps or (1,) * len(starts)
    counts = (len(starts), len(stops), len(axes), len(steps))
    ctx.require(len(set(counts)) == 1, "there are {} starts, {} ends, {} axes and {} steps", *counts)
    spans = {}
    for axis, start, stop, step in zip(distinct_axes(ctx, axes, x.rank), starts, stops, steps, strict=True):
        if lt(step, 0) is True:
            # No slice of an empty axis has a place, so -1 is as good a start there as any.
            first = start if start == -1 or never_negative(start) else maximum(from_front(start, x.dims[axis]), 0)
            spans[axis] = Span(0 if is_beyond(start, -1) else first, None if is_beyond(stop, 1) else stop, step)
        else:
            spans[axis] = Span(start, stop, step)
    return cut(ctx, x, spans)


def slice_in_order(ctx: Context, x: Tensor, starts: Dims, stops: Dims, axes: Ints, steps: Dims) -> Tensor:
    """Like `slice_axes`, for a kernel that leaves a large start as it is and makes no empty slice of crossed ends."""
    if x.dims is None:
        return x
    ends = list(stops)
    for at, (axis, start, stop, step) in enumerate(zip(axes, starts, stops, steps, strict=False)):
        axis = ctx.axis(axis, x.rank)
        size, backward = x.shape[axis], lt(step, 0) is True
        inside = lt(start, size) if backward else start == 0 or le(start, size)
        ctx.require(inside, "the slice starts at {}, past the end of a size of {}", start, size)
        first = 0 if is_beyond(start, -1) else maximum(from_front(start, size), 0)
        if is_beyond(stop, 1):
            last = ends[at] = size
        else:
            last = -1 if is_beyond(stop, -1) else minimum(maximum(from_front(stop, size), -1), size)
        if isinstance(step, int) and step:
            # The kernel's division truncates, so it forgives ends that cross by less than about two steps.
            is_ordered = ge(first - last if backward else last - first, 2 - 2 * abs(step))
            ctx.require(is_ordered, _CROSSED, step, first, last, axis)
    return slice_axes(ctx, x, starts, tuple(ends), axes, steps)


def slice_axis(ctx: Context, x: Tensor, axis: int, start: Dim, stop: Dim, step: Dim) -> Tensor:
    ctx.require(ge(step, 1), "the step {} is not positive", step)
    return cut(ctx, x, {ctx.axis(axis, x.rank): Span(start, stop, step)})


def window(ctx: Context, x: Tensor, axis: int, start: Dim, length: Dim) -> Tensor:
    """`length` places from `start`, which must all exist."""
    size = x.shape[axis]
    fits = all_of(ge(start, 0), length == size or ge(length, 0), le(start + length, size))
    ctx.require(fits, "{} places from {} do not fit on axis {}, which has size {}", length, start, axis, size)
    return part_of(x, axis, start, length)


def part_of(x: Tensor, axis: int, start: Dim, length: Dim) -> Tensor:
    """`length` places from `start`, which are known to exist."""
    part = x.with_size(axis, length)
    if x.elements is not None and isinstance(start, int) and isinstance(length, int) and (sizes := small(x.shape)):
        places = range(sizes[axis])[start : start + length]
        if len(places) == length:
            return Tensor(x.dtype, part.dims, along(x.elements, sizes, axis, places), x.layout)
    return series.sliced(x, part, start, 1) if x.series is not None and series.runs_along(x, axis) else part


def narrow(ctx: Context, x: Tensor, axis: int, start: Dim, length: Dim) -> Tensor:
    axis = ctx.axis(axis, x.rank)
    return window(ctx, x, axis, from_front(start, x.shape[axis]), length)


def slice_sizes(ctx: Context, x: Tensor, starts: Dims, lengths: Dims, axes: Ints = ()) -> Tensor:
    """A length of -1 reaches the end. Without `axes` there is a start for every axis."""
    axes = axes or tuple(range(x.rank))
    counts = (len(starts), len(lengths), len(axes))
    ctx.require(len(set(counts)) == 1, "there are {} starts and {} sizes for {} axes", *counts)
    for axis, start, length in zip(distinct_axes(ctx, axes, x.rank), starts, lengths, strict=True):
        to_end = length == -1 or (may_be_placeholder(length) and eq(length, -1))
        x = window(ctx, x, axis, start, select(to_end, x.shape[axis] - start, length))
    return x


def strided_slice(
    ctx: Context,
    x: Tensor,
    starts: Dims,
    stops: Dims,
    steps: Dims | None = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    clamps: bool = True,
) -> Tensor:
    """NumPy's `x[...]`. Bit `i` of a mask says that entry `i` has no start or stop, or is `...`, None or an index."""
    if x.dims is None:
        return x
    steps = (1,) * len(starts) if steps is None else steps
    counts = (len(starts), len(stops), len(steps))
    ctx.require(len(set(counts)) == 1, "there are {} starts, {} ends and {} steps", *counts)
    present = (1 << len(starts)) - 1
    ctx.require((ellipsis_mask & present).bit_count() <= 1, "the slice has more than one ellipsis")
    named = (present & ~ellipsis_mask & ~new_axis_mask).bit_count()
    ctx.require(named <= x.rank, "the slice names {} axes, but the input has rank {}", named, x.rank)
    spans: dict[int, Span] = {}
    kept: list[int | None] = []
    axis = 0
    for entry, (start, stop, step) in enumerate(zip(starts, stops, steps, strict=True)):
        bit = 1 << entry
        if ellipsis_mask & bit:
            kept.extend(range(axis, axis + x.rank - named))
            axis += x.rank - named
        elif new_axis_mask & bit:
            kept.append(None)
        elif shrink_axis_mask & bit:
            require_place(ctx, start, x.shape[axis], axis)
            x = part_of(x, axis, from_front(start, x.shape[axis]), 1)
            axis += 1
        else:
            spans[axis] = Span(None if begin_mask & bit else start, None if end_mask & bit else stop, step)
            if not clamps:
                spans[axis] = _unclamped(ctx, spans[axis], x.shape[axis], axis)
            kept.append(axis)
            axis += 1
    kept.extend(range(axis, x.rank))
    x = cut(ctx, x, spans)
    if kept == list(range(x.rank)):
        return x
    return Tensor(x.dtype, tuple([1 if axis is None else x.shape[axis] for axis in kept]), x.elements)


def _unclamped(ctx: Context, span: Span, size: Dim, axis: int) -> Span:
    """Requires both ends to be in range and in order. An open start is 0 and an open stop the size, at any step."""
    start, stop = 0 if span.start is None else span.start, size if span.stop is None else span.stop
    for place, least in ((start, -size), (stop, -size - 1)):
        message = "the slice's bound {} is out of range on axis {}, which has size {}"
        ctx.require(place in (0, size) or all_of(ge(place, least), le(place, size)), message, place, axis, size)
    first, last = from_front(start, size), from_front(stop, size)
    is_ordered = (first, last, span.step) == (0, size, 1) or ge((last - first) * span.step, 0)
    ctx.require(is_ordered, _CROSSED, span.step, first, last, axis)
    if lt(span.step, 0) is True:
        require_place(ctx, start, size, axis)
    return Span(start, stop, span.step)


def write_slice(ctx: Context, x: Tensor, values: Tensor, starts: Dims, stops: Dims, steps: Dims) -> Tensor:
    places = strided_slice(ctx, x.like(), starts, stops, steps).size
    ctx.agree(values.size, places, "there are {} values for a slice of {} elements")
    return x.like(same_dtype(ctx, x, values))


def slice_gradient(ctx: Context, gradient: Tensor, x: Tensor, starts: Dims, lengths: Dims) -> Tensor:
    equal_shapes(ctx, gradient.shape, slice_sizes(ctx, x.like(), starts, lengths).shape, "the gradient")
    return x.like(gradient.dtype)
