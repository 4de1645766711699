"""Boxes, the regions that they cut from images, and colour."""

from __future__ import annotations

import math

from shapelens.ir.values import Tensor
from shapelens.rules.arguments import Dims, Floats, Ints
from shapelens.rules.context import Context
from shapelens.rules.elementwise import count_elements, equal_shapes
from shapelens.rules.nn.windows import image_of
from shapelens.rules.ranks import ranked, require_rank
from shapelens.symbolic import Dim, maximum, minimum
from shapelens.types import BOOL, FLOAT32, INT32, INT64, UINT8, DType


def _boxes(ctx: Context, boxes: Tensor, width: int = 4) -> Dim:
    """The number of boxes."""
    count, given = ranked(ctx, boxes, 2, "the tensor of boxes")
    ctx.agree(given, width, "a box has {} numbers, but needs {}")
    return count


def pool_regions(
    ctx: Context,
    x: Tensor,
    boxes: Tensor,
    sizes: Dims,
    owners: Tensor | None = None,
    channels_last: bool = False,
    dtype: DType | None = None,
) -> Tensor:
    """One image of `sizes` for each box. `owners` says whose each box is, or else its own first number does."""
    image = image_of(ctx, x, 2, channels_last)
    count = _boxes(ctx, boxes, 5 if owners is None else 4)
    if owners is not None:
        (count,) = equal_shapes(ctx, owners.shape, (count,), "the tensor of the boxes' images")
    ctx.require(len(sizes) == 2, "a region needs two sizes, but has {}", sizes)
    result = image._replace(batch=(count,)).tensor(sizes).like(dtype)
    ctx.flops(*result.shape)
    return result


def pool_regions_by_position(ctx: Context, x: Tensor, boxes: Tensor, channels: int, size: int) -> Tensor:
    """`boxes` is `[batch, 5, count]`."""
    batch, _, count = ranked(ctx, boxes, 3, "the tensor of boxes")
    ctx.agree(batch, ranked(ctx, x, 4)[0], "there are boxes for {} images, but the input has {}")
    ctx.agree(x.shape[1], channels * size * size, "the input has {} channels, but needs {}")
    ctx.uncounted()
    return x.with_shape((batch * count, channels, size, size), "NCHW")


def position_pool_gradient(ctx: Context, gradient: Tensor, boxes: Tensor, sizes: Ints) -> Tensor:
    _, channels, rows, columns = ranked(ctx, gradient, 4)
    ctx.uncounted()
    return gradient.with_shape((ranked(ctx, boxes, 3, "the tensor of boxes")[0], channels * rows * columns, *sizes))


def overlaps(ctx: Context, boxes: Tensor, others: Tensor) -> Tensor:
    """A row for each of the `others`."""
    result = boxes.with_shape((_boxes(ctx, others), _boxes(ctx, boxes)))
    ctx.flops(*result.shape)
    return result


def rotated_overlaps(ctx: Context, boxes: Tensor, others: Tensor) -> Tensor:
    """Both are `[batch, 5, count]`."""
    batch, _, count = ranked(ctx, boxes, 3, "the tensor of boxes")
    ctx.uncounted()
    return boxes.with_shape((batch, count, ranked(ctx, others, 3, "the second tensor of boxes")[2]))


def recode_boxes(ctx: Context, boxes: Tensor, others: Tensor) -> Tensor:
    count = ctx.agree(_boxes(ctx, boxes), _boxes(ctx, others), "there are {} anchors for {} boxes")
    ctx.flops(count, 4)
    return boxes.with_shape((count, 4))


def check_boxes(ctx: Context, boxes: Tensor) -> Tensor:
    count_elements(ctx, boxes)
    return Tensor(BOOL, (_boxes(ctx, boxes),))


def suppress_with_mask(ctx: Context, boxes: Tensor) -> tuple[Tensor, ...]:
    count = _boxes(ctx, boxes, 5)
    ctx.uncounted()
    return boxes.like(), Tensor(INT32, (count,)), Tensor(BOOL, (count,))


def suppress(ctx: Context, boxes: Tensor, scores: Tensor, most: Dim) -> Tensor:
    """The indices of the boxes that remain."""
    (count,) = equal_shapes(ctx, scores.shape, ranked(ctx, boxes, 2, "the tensor of boxes")[:1], "the tensor of scores")
    ctx.uncounted()
    return Tensor(INT32, (ctx.data_size(at_most=maximum(minimum(count, most), 0)),))


def suppress_by_class(ctx: Context, boxes: Tensor, scores: Tensor, most: Dim = 0, dtype: DType = INT64) -> Tensor:
    """The image, class and index of each box that remains, of which a class has at `most` so many."""
    batch, classes, count = ranked(ctx, scores, 3, "the tensor of scores")
    equal_shapes(ctx, boxes.shape, (batch, count, 4), "the tensor of boxes")
    ctx.uncounted()
    limit = batch * classes * maximum(minimum(count, most), 0)
    return Tensor(dtype, (0 if limit == 0 else ctx.data_size(at_most=limit), 3))


def _detections(batch: Dim, count: Dim, count_dtype: DType) -> tuple[Tensor, ...]:
    """The boxes, two numbers for each, and how many of them are real."""
    each = Tensor(FLOAT32, (batch, count))
    return Tensor(FLOAT32, (batch, count, 4)), each, each, Tensor(count_dtype, (batch,))


def suppress_padded(ctx: Context, scores: Tensor, per_class: Dim, most: Dim, pad_per_class: bool) -> tuple[Tensor, ...]:
    batch, _, classes = ranked(ctx, scores, 3, "the tensor of scores")
    ctx.uncounted()
    return _detections(batch, minimum(most, per_class * classes) if pad_per_class else most, INT32)


def suppress_to(ctx: Context, boxes: Tensor, most: int) -> tuple[Tensor, ...]:
    """How many boxes each image keeps, then room for the boxes, their scores and their classes."""
    batch = require_rank(ctx, boxes, 3, what="the tensor of boxes")[0]
    ctx.uncounted()
    scores = boxes.with_shape((batch, most))
    return Tensor(INT32, (batch, 1)), boxes.with_shape((batch, most, 4)), scores, scores.like(INT32)


def decode_detections(ctx: Context, most: int, classes: int) -> tuple[Tensor, ...]:
    ctx.uncounted()
    return _detections(1, most * classes, FLOAT32)


def prior_boxes(
    ctx: Context, x: Tensor, least_sizes: Ints = (), most_sizes: Ints = (), ratios: Floats = (), flip: bool = False
) -> Tensor:
    """The anchors at each position of an NHWC image, and their variances."""
    distinct = [1.0]
    for ratio in ratios:
        if ratio and not any(math.isclose(ratio, seen, abs_tol=1e-6) for seen in distinct):
            distinct += [ratio, 1 / ratio] if flip else [ratio]
    _, height, width, _ = ranked(ctx, x, 4)
    return Tensor(FLOAT32, (1, height * width * 4 * (len(least_sizes) * len(distinct) + len(most_sizes)), 1, 2))


def sample_box(ctx: Context, image_size: Tensor) -> tuple[Tensor, ...]:
    """Where a random crop begins, its size, and its box."""
    return image_size.with_shape((3,)), image_size.with_shape((3,)), Tensor(FLOAT32, (1, 1, 4))


def crop_like(ctx: Context, x: Tensor, like: Tensor) -> Tensor:
    return x.with_shape(like.dims, x.layout)


def recolour(ctx: Context, x: Tensor) -> Tensor:
    ctx.agree(require_rank(ctx, x, 1)[-1], 3, "the image has {} channels, but needs {}")
    count_elements(ctx, x)
    return x.like()


def decode_image(ctx: Context, channels: int) -> Tensor:
    ctx.uncounted()
    return Tensor(UINT8, (ctx.data_size(), ctx.data_size(), channels))
