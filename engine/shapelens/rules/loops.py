"""Operators that run a body many times.

Each is written as the tail recursion that MindIR and Lite use for loops, so one mechanism solves them all.
"""

from __future__ import annotations

from shapelens.ir.values import NEVER, UNKNOWN, Items, Repeated, Scalar, Tensor, Undecided, Value
from shapelens.rules.arguments import Ints, Values, as_dim, as_tensor, is_none
from shapelens.rules.context import Context
from shapelens.rules.control import Call, Calling, builtin, truth_of
from shapelens.rules.joining import as_repeated, choice, common, one_of
from shapelens.symbolic import Dim, Truth, all_of, lt, negate
from shapelens.types import BOOL, INT64

# Exporters write "no limit" as the largest integer.
_UNLIMITED = 2**62


def loop(ctx: Context, body: Value, limit: Value, condition: Value, state: Values) -> Calling:
    """Runs `body(trip, condition, *state)`, which gives the next condition, the next state and values to stack."""
    most = None if is_none(limit) else as_dim(ctx, limit)
    if isinstance(most, int) and most >= _UNLIMITED:
        most = None
    going = _flag(True if is_none(condition) else truth_of(ctx, condition))
    trips, *final = yield Call(builtin(_header, body, Scalar(INT64, most)), (_count(0), going, *state))
    if trips is NEVER:
        return (NEVER,) * ctx.outputs
    if ctx.outputs <= len(state):
        return tuple(final)
    first = yield Call(body, (_count(0), going, *state), probe=True)
    return (*final, *(_stack(ctx, each, as_dim(ctx, trips), 0) for each in first[1 + len(state) :]))


def _header(ctx: Context, body: Value, limit: Scalar, trip: Value, going: Value, *state: Value) -> Calling:
    within = True if limit.value is None else lt(as_dim(ctx, trip), as_dim(ctx, limit))
    again = all_of(within, truth_of(ctx, going))
    onward = builtin(_trip, body, limit, trip, *state)
    return (yield Call(choice((again, onward), (negate(again), builtin(_leave, trip, *state))), tail=True))


def _trip(ctx: Context, body: Value, limit: Value, trip: Value, *state: Value) -> Calling:
    given = yield Call(body, (trip, _flag(True), *state))
    ctx.require(bool(given), "its body has no outputs")
    going, *results = given
    if len(results) < len(state):
        return (going,) * (1 + len(state)) if going is NEVER else (UNKNOWN,) * (1 + len(state))
    following = (_count(as_dim(ctx, trip) + 1), _flag(truth_of(ctx, going)), *results[: len(state)])
    return (yield Call(builtin(_header, body, limit), following, tail=True))


def _leave(ctx: Context, *results: Value) -> Calling:
    yield from ()
    return results


def _count(number: Dim) -> Tensor:
    return Tensor(INT64, (), (number,))


def _flag(truth: Truth) -> Tensor:
    return Tensor(BOOL, (), (truth,))


def _stack(ctx: Context, value: Value, count: Dim, axis: int) -> Value:
    if not isinstance(value, Tensor):
        return value
    if value.dims is None:
        return value.with_shape(None)
    axis = ctx.axis(axis, value.rank + 1)
    return value.with_shape((*value.shape[:axis], count, *value.shape[axis:]))


def _unstack(ctx: Context, value: Value, axis: int) -> tuple[Dim, Tensor]:
    tensor = as_tensor(ctx, value)
    axis = ctx.axis(axis, tensor.rank)
    return tensor.shape[axis], tensor.with_shape(tensor.shape[:axis] + tensor.shape[axis + 1 :])


def scan(
    ctx: Context, body: Value, operands: Values, scanned: int, input_axes: Ints = (), output_axes: Ints = ()
) -> Calling:
    """Runs `body(*state, *slices)` along the last `scanned` operands. The state keeps its shape."""
    ctx.require(0 < scanned <= len(operands), "{} of the {} inputs cannot be scanned", scanned, len(operands))
    state = [each.like() if isinstance(each, Tensor) else each for each in operands[:-scanned]]
    axes = input_axes or (0,) * scanned
    ctx.require(len(axes) == scanned, "there are {} axes for {} scanned inputs", len(axes), scanned)
    lengths, slices = zip(*(_unstack(ctx, *pair) for pair in zip(operands[-scanned:], axes, strict=True)), strict=True)
    trips = lengths[0]
    for length in lengths[1:]:
        trips = ctx.agree(length, trips, "one scanned input has length {}, but another has {}")
    results = yield Call(body, (*state, *slices), times=trips)
    for before, after in zip(state, results, strict=False):
        if isinstance(before, Tensor) and isinstance(after, Tensor) and None not in (before.dims, after.dims):
            ctx.require(before.rank == after.rank, "the state goes from {} to {}", before.shape, after.shape)
            for pair in zip(before.shape, after.shape, strict=True):
                ctx.agree(*pair, "a size of the state goes from {} to {}")
    stacked = results[len(state) :]
    axes = output_axes or (0,) * len(stacked)
    if len(axes) != len(stacked):
        raise Undecided(f"there are {len(axes)} axes for the {len(stacked)} outputs that its body is known to stack")
    return (*state, *(_stack(ctx, each, trips, axis) for each, axis in zip(stacked, axes, strict=True)))


def batched_scan(ctx: Context, body: Value, operands: Values, scanned: int) -> Calling:
    """A scan for each entry of a leading batch axis."""
    sizes, entries = zip(*(_unstack(ctx, each, 0) for each in operands), strict=True)
    ctx.uncounted()
    results = yield from scan(ctx, body, entries, scanned)
    return tuple(_stack(ctx, each, sizes[-1], 0) for each in results)


def map_sequence(ctx: Context, body: Value, operands: Values) -> Calling:
    """Runs `body` on each item of the sequences among the operands; tensors are passed whole."""
    sequences = [each for each in operands if isinstance(each, Items | Repeated)]
    if not sequences:
        raise Undecided("the sequence is unknown")
    length = as_repeated(sequences[0]).length
    for other in sequences[1:]:
        length = ctx.agree(as_repeated(other).length, length, "one sequence has {} items, but another has {}")
    if isinstance(length, int) and all(isinstance(each, Items) for each in sequences):
        rows = []
        for at in range(length):
            rows.append((yield Call(body, tuple(e.items[at] if isinstance(e, Items) else e for e in operands))))
        ctx.require(all(rows), "its body gives no results")
        return tuple(
            Items(tuple(row[at] if at < len(row) else row[0] for row in rows), True) for at in range(ctx.outputs)
        )

    def some_items() -> Values:
        return tuple(
            one_of(as_repeated(each).element, ctx.data_size) if isinstance(each, Items | Repeated) else each
            for each in operands
        )

    # Two runs differ exactly in the sizes that one item need not share with the next.
    first = yield Call(body, some_items(), times=length)
    second = yield Call(body, some_items(), probe=True)
    return tuple(Repeated(common(pair), length) for pair in zip(first, second, strict=True))
