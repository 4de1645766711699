"""Operators that exchange tensors between devices."""

from __future__ import annotations

from shapelens.ir.values import UNKNOWN, Items, Tensor, Value
from shapelens.rules.arguments import Dims, Ints, Tensors, Values, as_dims, as_dtype, as_str
from shapelens.rules.context import Context
from shapelens.rules.elementwise import count_elements
from shapelens.rules.math.matrix import matmul
from shapelens.rules.ranks import ranked
from shapelens.symbolic import eq, total
from shapelens.types import DType


def gather(ctx: Context, x: Tensor, devices: int, axis: int = 0) -> Tensor:
    """Every device's tensor, joined."""
    axis = ctx.axis(axis, x.rank)
    return x.with_size(axis, x.shape[axis] * devices)


def scatter(ctx: Context, x: Tensor, devices: int, axis: int = 0) -> Tensor:
    """This device's share."""
    axis = ctx.axis(axis, x.rank)
    size = x.shape[axis]
    ctx.require(devices > 0 and eq(size % devices, 0), "a size of {} does not divide among {} devices", size, devices)
    return x.with_size(axis, size // devices)


def exchange(ctx: Context, x: Tensor, devices: int, split_axis: int, join_axis: int) -> Tensor:
    return gather(ctx, scatter(ctx, x, devices, split_axis), devices, join_axis)


def receive_parts(ctx: Context, x: Tensor, counts: Dims, block: int = 1, device: int | None = None) -> Tensor:
    """Flat: every part, or only that of `device`. Nothing at all arrives as a scalar."""
    count = block * total(counts if device is None else counts[device : device + 1])
    return x.with_shape(() if count == 0 else (count,))


def send(ctx: Context, x: Tensor) -> Tensor:
    """Gives a placeholder."""
    return x.with_shape(())


def reduce_to_one(ctx: Context, x: Tensor) -> Tensor:
    """One device gets the result and the others a placeholder, and the file does not say which this is."""
    count_elements(ctx, x)
    return x.with_shape(None)


def receive_several(ctx: Context, shapes: Values, dtype: DType) -> Value:
    return Items(tuple([Tensor(dtype, as_dims(ctx, shape)) for shape in shapes]))


def send_and_receive(ctx: Context, tensors: Tensors, kinds: Values, shapes: Values, dtypes: Values) -> Value:
    """A placeholder for each `isend`, and a tensor for each `irecv`."""
    sent, received = iter(tensors), zip(shapes, dtypes, strict=False)
    results = []
    for kind in kinds:
        if as_str(ctx, kind) == "isend":
            results.append(send(ctx, next(sent, Tensor(None, None))))
        else:
            shape, dtype = next(received, (UNKNOWN, UNKNOWN))
            results.append(Tensor(as_dtype(ctx, dtype), as_dims(ctx, shape)))
    return Items(tuple(results))


def receive_from_matrix(
    ctx: Context, x: Tensor, counts: Dims, devices: int, device: int, block: int, transposed: bool
) -> Tensor:
    """`counts` has a row for each sender, or if `transposed` for each receiver."""
    mine = counts[device * devices : (device + 1) * devices] if transposed else counts[device::devices]
    return receive_parts(ctx, x, mine, block)


def exchange_borders(ctx: Context, x: Tensor, senders: Ints, widths: Ints) -> Tensor:
    """An NCHW image grows by `widths` above, below, left and right. `senders` goes clockwise from above; -1 is none."""
    batch, channels, height, width = ranked(ctx, x, 4)
    ctx.require(len(senders) == 8 and len(widths) == 4, "there must be eight neighbours and four widths")
    top, bottom, left, right = (size * (senders[at] != -1) for size, at in zip(widths, (0, 4, 6, 2), strict=True))
    return x.with_shape((batch, channels, height + top + bottom, width + left + right), x.layout)


def broadcast_all(ctx: Context, tensors: Tensors) -> Value:
    return Items(tuple([each.like() for each in tensors]))


def gather_and_multiply(
    ctx: Context, x: Tensor, weight: Tensor, devices: int, gives_gathered: bool, transposed: bool
) -> tuple[Tensor, Tensor]:
    whole = gather(ctx, x, devices)
    product = matmul(ctx, whole, weight, transpose_b=transposed, ranks=(2, 2))
    return product, whole if gives_gathered else x.with_shape((0,))


def multiply_and_scatter(ctx: Context, x: Tensor, weight: Tensor, devices: int, transposed: bool) -> Tensor:
    return scatter(ctx, matmul(ctx, x, weight, transpose_b=transposed, ranks=(2, 2)), devices)
