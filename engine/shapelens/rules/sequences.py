"""Tuples and lists. A sequence whose length is a formula is `Repeated`."""

from __future__ import annotations

from shapelens.ir.values import (
    MAX_ELEMENTS,
    NEVER,
    UNKNOWN,
    VARYING,
    Items,
    Repeated,
    Scalar,
    Tensor,
    Undecided,
    Unknown,
    Value,
)
from shapelens.rules.arguments import Values, as_dims, as_tensor, elements_in
from shapelens.rules.context import Context
from shapelens.rules.control import get_item
from shapelens.rules.creation import arange
from shapelens.rules.joining import as_repeated, common
from shapelens.rules.layout.parts import join_repeated, stack
from shapelens.rules.layout.reshaping import may_be_placeholder, sizes_in
from shapelens.rules.layout.spans import Span, span_length
from shapelens.rules.layout.splitting import MAX_PARTS, Pieces, split, split_every, unstack
from shapelens.rules.math.casting import cast
from shapelens.rules.math.elements import convert
from shapelens.rules.ranks import require_rank
from shapelens.rules.shapes import numbers
from shapelens.symbolic import Dim, Expr, all_of, any_of, eq, ge, lt, maximum
from shapelens.types import INT64, DType

MAX_INSERTED = 512
"""Each insertion copies the list, so the items of a longer one are described together."""


def known_sequence(value: Value) -> Items | Repeated:
    if not isinstance(value, Items | Repeated):
        raise Undecided("the sequence is unknown")
    return value


def count_items(value: Value) -> Dim:
    sequence = known_sequence(value)
    return len(sequence.items) if isinstance(sequence, Items) else sequence.length


def _mixed(sequence: Value, item: Value, length: Dim) -> Repeated:
    return Repeated(common([as_repeated(known_sequence(sequence)).element, item]), length)


def _require_place(ctx: Context, index: Dim, length: Dim, end: Dim) -> None:
    ctx.require(all_of(ge(index, -length), lt(index, end)), "index {} is out of range for {} items", index, length)


def length_of(ctx: Context, sequence: Value, as_number: bool = False) -> Value:
    length = count_items(sequence) if isinstance(sequence, Items | Repeated) else ctx.data_size()
    return Scalar(INT64, length) if as_number else Tensor(INT64, (), (length,))


def insert(ctx: Context, sequence: Value, item: Value, index: Dim | None = None, clamps: bool = False) -> Value:
    length = count_items(sequence)
    if index is not None and not clamps:
        _require_place(ctx, index, length, length + 1)
    if isinstance(sequence, Items) and not isinstance(index, Expr) and len(sequence.items) < MAX_INSERTED:
        at = len(sequence.items) if index is None else index
        return Items((*sequence.items[:at], item, *sequence.items[at:]), sequence.is_list)
    return _mixed(sequence, item, length + 1)


def erase(ctx: Context, sequence: Value, index: Dim = -1) -> Value:
    length = count_items(sequence)
    _require_place(ctx, index, length, length)
    if isinstance(sequence, Items) and isinstance(index, int):
        at = index % len(sequence.items)
        return Items(sequence.items[:at] + sequence.items[at + 1 :], sequence.is_list)
    return _mixed(sequence, NEVER, length - 1)


def set_item(ctx: Context, sequence: Value, index: Dim, item: Value, grows: bool = False) -> Value:
    """With `grows`, the sequence is extended to an index that is known to be past its end."""
    length = count_items(sequence)
    if grows and (isinstance(length, int) or ge(index, length) is True):
        return _mixed(sequence, item, maximum(length, index + 1))
    _require_place(ctx, index, length, length)
    if isinstance(sequence, Items) and isinstance(index, int):
        items = list(sequence.items)
        items[index] = item
        return Items(tuple(items), sequence.is_list)
    return _mixed(sequence, item, length)


def chain(ctx: Context, first: Value, second: Value) -> Value:
    if isinstance(first, Items) and isinstance(second, Items) and len(first.items) + len(second.items) <= MAX_PARTS:
        return Items(first.items + second.items, first.is_list)
    return _mixed(first, as_repeated(known_sequence(second)).element, count_items(first) + count_items(second))


def repeat(ctx: Context, sequence: Value, times: Dim) -> Value:
    length = count_items(sequence) * maximum(times, 0)
    if isinstance(sequence, Items) and isinstance(times, int) and len(sequence.items) * times <= MAX_PARTS:
        return Items(sequence.items * times, sequence.is_list)
    return _mixed(sequence, NEVER, length)


def subsequence(ctx: Context, sequence: Value, start: Dim | None, stop: Dim | None, step: Dim | None) -> Value:
    span = Span(start, stop, 1 if step is None else step)
    length = span_length(ctx, span, count_items(sequence))
    if isinstance(sequence, Items) and (fixed := span.fixed()):
        return Items(sequence.items[fixed], sequence.is_list)
    return _mixed(sequence, NEVER, length)


def set_subsequence(ctx: Context, sequence: Value, source: Value, start: Dim, stop: Dim, step: Dim) -> Value:
    replaced = span_length(ctx, Span(start, stop, step), count_items(sequence))
    ctx.require(
        any_of(eq(step, 1), eq(count_items(source), replaced)),
        "{} items cannot replace {}",
        count_items(source),
        replaced,
    )
    fixed = Span(start, stop, step).fixed()
    if isinstance(sequence, Items) and isinstance(source, Items) and fixed:
        items = list(sequence.items)
        items[fixed] = source.items
        return Items(tuple(items), sequence.is_list)
    return _mixed(
        sequence, as_repeated(known_sequence(source)).element, count_items(sequence) - replaced + count_items(source)
    )


def retyped(ctx: Context, sequence: Value, is_list: bool) -> Value:
    return Items(sequence.items, is_list) if isinstance(sequence, Items) else sequence


def blank(ctx: Context, value: Value) -> Value:
    """The same structure and shapes with other contents."""
    if isinstance(value, Items):
        return Items(tuple([blank(ctx, item) for item in value.items]), value.is_list)
    if isinstance(value, Repeated):
        return Repeated(blank(ctx, value.element), value.length)
    if isinstance(value, Scalar):
        return Scalar(value.dtype)
    return value.like() if isinstance(value, Tensor) else value


def number_range(ctx: Context, bounds: Values) -> Value:
    """Python's `range`."""
    given = as_dims(ctx, Items(bounds))
    ctx.require(bool(given), "it has no inputs")
    start, stop, step = numbers((0, *given, 1) if len(given) == 1 else (*given, 1)[:3]).items
    return to_items(ctx, arange(ctx, start, stop, step))


def to_items(ctx: Context, x: Tensor, is_list: bool = False) -> Value:
    require_rank(ctx, x, 0, 1)
    if not isinstance(x.size, int) or x.size > MAX_ELEMENTS:
        return Repeated(Scalar(x.dtype), x.size)
    return Items(tuple([Scalar(x.dtype, each) for each in elements_in(x)]), is_list)


def to_tensor(ctx: Context, value: Value, dtype: DType | None = None) -> Tensor:
    """A number, or a sequence of numbers, as a tensor."""
    if isinstance(value, Repeated):
        return join_repeated(ctx, value, 0, True).like(dtype)
    if isinstance(value, Items) and dtype is not None and all(isinstance(item, Scalar) for item in value.items):
        elements = tuple([convert(each, dtype) for each in elements_in(value)])
        return Tensor(dtype, (len(elements),), elements if len(elements) <= MAX_ELEMENTS else None)
    x = as_tensor(ctx, value)
    return cast(ctx, x, dtype or x.dtype)


def split_to_sequence(ctx: Context, x: Tensor, lengths: Tensor | None, axis: int = 0, keeps: bool = True) -> Value:
    """Parts of these lengths, or of one length. With neither, parts of length 1, whose axis only stays with `keeps`."""
    if lengths is None:
        parts = split_every(ctx, x, 1, axis, at_least_one=False) if keeps else unstack(ctx, x, axis)
    elif lengths.rank == 0:
        parts = split_every(ctx, x, as_dims(ctx, lengths)[0], axis, at_least_one=False)
    elif (sizes := sizes_in(ctx, lengths)) is None:
        parts = Repeated(x.with_size(ctx.axis(axis, x.rank), VARYING), lengths.size)
    else:
        parts = Items(split(ctx, x, sizes, axis))
    return retyped(ctx, parts, True)


def reserve(ctx: Context, shape: Value, count: Dim, dtype: DType | None = None) -> Repeated:
    """A list of unset items. Unless their shape is given in full, the first that is set decides it."""
    ctx.require(ge(count, 0), "a list cannot have {} items", count)
    sizes = sizes_in(ctx, shape)
    is_full = bool(sizes) and not any(size == -1 or may_be_placeholder(size) for size in sizes or ())
    return Repeated(Tensor(dtype, sizes) if is_full else NEVER, count)


def read(ctx: Context, sequence: Value, index: Dim, dtype: DType | None = None) -> Value:
    if isinstance(sequence, Pieces):
        _require_place(ctx, index, sequence.length, sequence.length)
        return sequence.at(index)
    item = get_item(ctx, sequence, index)
    return Tensor(dtype, None) if isinstance(item, Unknown) else item


def stack_list(ctx: Context, sequence: Value, count: int = -1, dtype: DType | None = None) -> Tensor:
    if not isinstance(sequence, Items | Repeated):
        return Tensor(dtype, None)
    if count >= 0:
        ctx.agree(count_items(sequence), count, "the list has {} items, but must have {}")
    if isinstance(sequence, Items) and sequence.items:
        return stack(ctx, tuple([as_tensor(ctx, item) for item in sequence.items]))
    stacked = join_repeated(ctx, as_repeated(sequence), 0, True)
    return stacked.like(stacked.dtype or dtype)


def unknown_list(ctx: Context) -> Repeated:
    return Repeated(UNKNOWN, ctx.data_size())
