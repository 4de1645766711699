"""ShapeCalc, which computes shapes in gradient graphs. A file holds only the name and the state of each function.

Each function here gives a list of tuples of sizes or axes. The node gives a tuple of them, or the only one.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from shapelens.formats.mindir.operators import TABLE
from shapelens.ir.graph import Functor, Operator
from shapelens.ir.values import Items, Shape, Tensor, Undecided, Value
from shapelens.rules.arguments import Dims, Ints, Tensors, Values, as_dims
from shapelens.rules.cases import decide
from shapelens.rules.context import Context
from shapelens.rules.elementwise import padded
from shapelens.rules.layout.spans import from_front
from shapelens.rules.sequences import to_tensor
from shapelens.rules.shapes import axes_where, numbers
from shapelens.rules.sources import Attr, Computed, Input, Inputs
from shapelens.rules.table import Row, Rule
from shapelens.symbolic import Dim, all_of, any_of, eq, ge, ne, product, total
from shapelens.symbolic.comparisons import members
from shapelens.types import INT64

_GIVES_TUPLES = 203

Tuples: TypeAlias = Sequence[Sequence[Dim] | Items]


def _size(ctx: Context, x: Tensor) -> Tuples:
    return [[x.size]]


def _stretched(shapes: Sequence[Shape], ignored: int = 0) -> Tuples:
    """For each shape, the axes on which it is 1 and another is not, but for the last `ignored`."""
    rank = max(map(len, shapes), default=0)
    rows = list(zip(*[padded(shape, rank) for shape in shapes], strict=True))[: max(rank - ignored, 0)]
    return [
        axes_where([all_of(eq(row[at], 1), any_of(*[ne(size, 1) for size in {*row} - {row[at]}])) for row in rows])
        for at in range(len(shapes))
    ]


def _broadcast(ctx: Context, operands: Tensors, state: int = 0) -> Tuples:
    return _stretched([each.shape for each in operands], state)


def _reduced_axes(ctx: Context, x: Tensor, axes: Ints, empty_means_none: bool = False) -> Ints:
    every = () if empty_means_none else range(x.rank)
    return tuple([ctx.axis(axis, x.rank) for axis in axes or every]) if x.rank else ()


def _reduction(ctx: Context, x: Tensor, axes: Ints, state: bool = False) -> Tuples:
    """The shape after a reduction that keeps its axes, and the repeats that restore it."""
    chosen = _reduced_axes(ctx, x, axes, state)
    return [
        [1 if axis in chosen else size for axis, size in enumerate(x.shape)],
        [size if axis in chosen else 1 for axis, size in enumerate(x.shape)],
    ]


def _kept_shape(ctx: Context, x: Tensor, axes: Ints) -> Tuples:
    return _reduction(ctx, x, axes)[:1]


def _deviation(ctx: Context, x: Tensor, axes: Ints) -> Tuples:
    count = product([x.shape[axis] for axis in _reduced_axes(ctx, x, axes)])
    return [*_kept_shape(ctx, x, axes), [count - 1], [count]]


def _product(ctx: Context, x: Tensor, axes: Ints) -> Tuples:
    chosen = _reduced_axes(ctx, x, axes)
    others = tuple([axis for axis in range(x.rank) if axis not in chosen])
    matrix = [product([x.shape[axis] for axis in group]) for group in (chosen, others)]
    order = chosen + others
    return [*_reduction(ctx, x, axes), matrix, order, [order.index(axis) for axis in range(x.rank)]]


def _concat(ctx: Context, parts: Tensors, axis: int) -> Tuples:
    rank = parts[0].rank
    axis = ctx.axis(axis, rank)
    lengths = [part.shape[axis] for part in parts]
    return [[total(lengths[:part]) if at == axis else 0 for at in range(rank)] for part in range(len(parts))]


def _tile(ctx: Context, x: Tensor, repeats: Dims) -> Tuples:
    rank = max(x.rank, len(repeats))
    pairs = zip(padded(repeats, rank), padded(x.shape, rank), strict=True)
    return [[size for pair in pairs for size in pair], range(0, 2 * rank, 2)]


def _margins(ctx: Context, x: Tensor, axis: int, start: Dim, length: Dim = 1) -> Tuples:
    """The shapes of what lies before a window and after it."""
    axis = ctx.axis(axis, x.rank)
    size = x.shape[axis]
    start = from_front(start, size)
    return [x.with_size(axis, start).shape, x.with_size(axis, size - start - length).shape]


def _axis_size(ctx: Context, x: Tensor, axis: int) -> Tuples:
    return [[x.shape[ctx.axis(axis, x.rank)]]]


def _batch_limits(ctx: Context, x: Tensor, state: Ints = ()) -> Tuples:
    axis, batch_axes = state
    return [[x.shape[axis]], [product(x.shape[:batch_axes]) * x.shape[axis]]]


def _batch_gather(ctx: Context, values: Tensor, indices: Tensor, x: Tensor, axis: int, batch_axes: int) -> Tuples:
    return [
        (-1, *values.shape[batch_axes:]),
        (-1, *indices.shape[batch_axes:]),
        (product(x.shape[:batch_axes]), *[1 for _ in indices.shape[batch_axes:]]),
        (*values.shape[:batch_axes], x.shape[ctx.axis(axis, x.rank)], *values.shape[indices.rank :]),
    ]


def _as_rows(shape: Shape) -> Shape:
    return (product(shape[:-1]), *shape[-1:])


def _dense(ctx: Context, x: Tensor, weight: Tensor, bias: Tensor | None, gradient: Tensor) -> Tuples:
    rows = (gradient.size, 1) if weight.rank == 1 else _as_rows(gradient.shape)
    return [_as_rows(x.shape), _as_rows(weight.shape), rows, [0] * bool(bias and bias.rank), x.shape, weight.shape]


def _without_leading_ones(ctx: Context, shape: Shape) -> Shape:
    if len(shape) <= 2:
        return shape
    for axis, size in enumerate(shape[:-1]):
        if (is_one := decide(ctx, all_of(*[eq(each, 1) for each in members(size)]))) is None:
            raise Undecided("the rank depends on whether a size is 1")
        if not is_one:
            return shape[axis:]
    return shape[-1:]


def _matmul(ctx: Context, x: Tensor, weight: Tensor, gradient: Tensor) -> Tuples:
    """The operands of the two products that give the gradients, with batches folded into rows where one is a matrix."""
    for shape in (x.shape, weight.shape):
        ctx.require(all_of(*[ge(size, 1) for size in shape]), "a product's gradient takes no empty operand: {}", shape)
        message = "a product's gradient drops leading sizes of 1, which leaves nothing of {}"
        ctx.require(len(shape) <= 2 or any_of(*[ne(size, 1) for size in shape]), message, shape)
    left, right, result = _without_leading_ones(ctx, x.shape), _without_leading_ones(ctx, weight.shape), gradient.shape
    if len(right) == 1:
        right, result = (*right, 1), (*result, 1)
    if len(left) == 1:
        left, result = (1, *left), (*result[:-1], 1, result[-1])
    turned, order = (*right[:-2], right[-1], right[-2]), list(range(gradient.rank))
    if len(left) == 2 < len(right):
        order.insert(0, order.pop(-2))
        return [right, left, _as_rows(turned), (result[-2], product(result[:-2]) * result[-1]), result, order]
    if len(right) == 2 < len(left):
        return [right, _as_rows(left), turned, result, _as_rows(result), order]
    return [right, left, turned, result, result, order]


def _matmul_broadcast(ctx: Context, x: Tensor, weight: Tensor, left: Tensor, right: Tensor) -> Tuples:
    return [(), ()] if min(left.rank, right.rank) <= 2 else _stretched([x.shape, weight.shape], 2)


def _swapped(rank: int, axis: int) -> list[int]:
    """The order in which an axis and the last change places."""
    order = list(range(rank))
    order[axis], order[-1] = order[-1], order[axis]
    return order


def _matrix_order(ctx: Context, x: Tensor) -> Tuples:
    return [_swapped(x.rank, -2) if x.rank > 1 else range(x.rank)]


def _sort_order(ctx: Context, x: Tensor, state: int = -1) -> Tuples:
    axis = ctx.axis(state, x.rank)
    return [[x.shape[axis]], _swapped(x.rank, axis), _swapped(x.rank, axis)]


def _sort_places(ctx: Context, indices: Tensor, x: Tensor) -> Tuples:
    last = x.shape[-1]
    return [x.shape, (-1, indices.shape[-1]), [last], [x.size], [product(indices.shape[:-1]) * last]]


def _top_rows(ctx: Context, indices: Tensor) -> Tuples:
    return [(-1, indices.shape[-1])]


def _top_places(ctx: Context, x: Tensor, indices: Tensor) -> Tuples:
    return [[x.size], [indices.shape[0] * x.shape[-1]], x.shape[-1:]]


def _diagonal(ctx: Context, x: Tensor, gradient: Tensor, state: Ints = ()) -> Tuples:
    return [(*gradient.shape[:-1], *[x.shape[ctx.axis(axis, x.rank)] for axis in state])]


def _meshgrid(ctx: Context, vectors: Tensors, indexing: int) -> Tuples:
    others = [[axis for axis in range(len(vectors)) if axis != own] for own in range(len(vectors))]
    return [*others[1::-1], *others[2:]] if indexing == 1 else others


def _mask_shape(ctx: Context, gathered: Tensor, mask: Tensor) -> Tuples:
    return [(*mask.shape, *[1] * (gathered.rank - mask.rank))]


def _image_sizes(ctx: Context, x: Tensor, state: bool | None = None) -> Tuples:
    """The state says whether the channels come first, as they do without one."""
    return [x.shape[1:-1] if state is False else x.shape[2:]]


def _has_batch(ctx: Context, x: Tensor, weight: Tensor) -> Tuples:
    return [[int(x.rank == weight.rank)]]


def _with_batch(ctx: Context, x: Tensor) -> Tuples:
    return [padded(x.shape, 4)]


def _as_matrices(ctx: Context, x: Tensor) -> Tuples:
    return [(*x.shape, 1, 1)]


def _axis_to_end(ctx: Context, x: Tensor, state: int = -1) -> Tuples:
    return [_swapped(x.rank, ctx.axis(state, x.rank))]


def _row(rule: Rule, **arguments: object) -> Row:
    return Row(rule, "shape", 0, {"state": Attr("state"), **arguments}, None)


# The FFT's functions are left out: given a computed shape, the kernel that follows them ignores it.
_FUNCTIONS = {
    "BroadcastGradientArgs": _row(_broadcast, operands=Inputs()),
    "CalBatchGather": _row(_batch_limits),
    "Concat": _row(_concat, parts=Inputs(), axis=Attr("state")),
    "Diagonal": _row(_diagonal),
    "ReduceShape": _row(_reduction),
    "ReduceStd": _row(_deviation, axes=Attr("state")),
    "ResizeNearestNeighborV2": _row(_image_sizes),
    "Softmax": _row(_axis_to_end),
    "Sort_1": _row(_sort_order),
    "g_calc_num_segment": _row(_axis_size),
    "g_cdist": _row(_matrix_order),
    "g_concat": _row(_concat),
    "g_conv1d_ext_shapecalc": _row(_has_batch),
    "g_conv2d_ext_shapecalc": _row(_has_batch),
    "g_conv3d_ext_shapecalc": _row(_has_batch),
    "g_conv_transpose2d": _row(_with_batch),
    "g_dense_shapecalc0": _row(_dense),
    "g_dyn_size": _row(_size),
    "g_dynamic_resize_nearest_neighbor": _row(_image_sizes),
    "g_gather_drop_negative": _row(_mask_shape),
    "g_gather_reshape": _row(_batch_gather),
    "g_matmul_ext_bprop_bc_shapecalc": _row(_matmul_broadcast),
    "g_matmul_ext_bprop_shapecalc": _row(_matmul),
    "g_matmul_ext_transpose_perm_shapecalc": _row(_matrix_order),
    "g_matrix_determinant": _row(_as_matrices),
    "g_meshgrid": _row(_meshgrid),
    "g_min_or_max_grad": _row(_kept_shape),
    "g_narrow": _row(_margins, length=Input(3)),
    "g_prod_ext": _row(_product),
    "g_reduce_prod": _row(_product),
    "g_reduce_std": _row(_deviation),
    "g_resize_nearest_neighbor": _row(_image_sizes),
    "g_select_broadcast": _row(_broadcast, operands=Inputs()),
    "g_select_ext": _row(_margins),
    "g_sort_2": _row(_sort_places),
    "g_sumgrad_shapecalc": _row(_reduction),
    "g_tile": _row(_tile),
    "g_topk_1": _row(_top_rows),
    "g_topk_2": _row(_top_places),
}


def _shape_calc(ctx: Context, functor: Functor, inputs: Values, values: Ints | None, version: int) -> Value:
    """Old releases pass the shape of each input that is not among `values`, and give tensors in place of tuples."""
    ctx.require(isinstance(functor, Functor), "it names no shape function")
    name = functor.name.removeprefix("ShapeCalc_")
    if name not in _FUNCTIONS:
        raise Undecided(f"the file does not say what the shape function {name} computes")
    if values is not None:
        inputs = tuple([each if at in values else Tensor(None, as_dims(ctx, each)) for at, each in enumerate(inputs)])
    found = _FUNCTIONS[name].apply(ctx, Operator(name, {"state": functor.state}), inputs)
    results: Values = tuple([each if isinstance(each, Items) else numbers(each) for each in found])
    if version < _GIVES_TUPLES:
        results = tuple([to_tensor(ctx, each, INT64) for each in results])
    return results[0] if len(results) == 1 else Items(results)


TABLE.binder("shape")(
    "ShapeCalc",
    _shape_calc,
    functor=Attr("functor"),
    inputs=Inputs(),
    values=Attr("value_depend"),
    version=Computed(lambda node: node.op.version),
)
