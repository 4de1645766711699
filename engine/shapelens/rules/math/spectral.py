"""Fourier and cosine transforms, and their windows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, TypeAlias

from shapelens import types
from shapelens.ir.values import Shape, Tensor
from shapelens.rules.arguments import Dims, Ints
from shapelens.rules.context import Context
from shapelens.rules.math.promotion import complex_of, floating_in_kind, real_part
from shapelens.rules.ranks import ranked, require_rank
from shapelens.symbolic import Dim, any_of, eq, ge, maximum, minimum, product
from shapelens.types import DType

Kind: TypeAlias = Literal["complex", "to half", "from half", "cosine"]
"""A real signal's spectrum is symmetric, so only half of it is kept, along the last axis that is transformed."""

BUTTERFLY_FLOPS = 5


def _count(ctx: Context, shape: Sequence[Dim], lengths: Sequence[Dim]) -> None:
    """The usual `5 n log2(n)`, which is a formula only for a fixed length."""
    length = product(lengths)
    if isinstance(length, int):
        ctx.flops(BUTTERFLY_FLOPS * (length - 1).bit_length(), *shape)
    else:
        ctx.uncounted()


def _transformed(ctx: Context, shape: Shape, lengths: Dims | None, axes: Ints | None, kind: Kind) -> Shape:
    sizes = list(shape)
    places = [ctx.axis(axis, len(shape)) for axis in axes or range(-len(lengths or shape), 0)]
    ctx.require(bool(places), "a scalar cannot be transformed")
    if lengths:
        ctx.require(len(lengths) == len(places), "there are {} lengths for {} axes", len(lengths), len(places))
        for place, length in zip(places, lengths, strict=True):
            sizes[place] = length
    elif kind == "from half":
        sizes[places[-1]] = 2 * (sizes[places[-1]] - 1)
    for place in places:
        ctx.require(ge(sizes[place], 1), "the transform along axis {} has length {}", place, sizes[place])
    _count(ctx, sizes, [sizes[place] for place in places])
    if kind == "to half":
        sizes[places[-1]] = sizes[places[-1]] // 2 + 1
    return tuple(sizes)


def transform(
    ctx: Context, x: Tensor, lengths: Dims | None = None, axes: Ints | None = None, kind: Kind = "complex"
) -> Tensor:
    """Without axes it transforms the last ones, as many as there are lengths, or else all."""
    dtype = complex_of(x.dtype)
    if kind == "from half" or (kind == "cosine" and x.dtype and not x.dtype.is_complex):
        dtype = real_part(dtype)
    return Tensor(dtype, _transformed(ctx, x.shape, lengths, axes, kind))


def transform_last_axes(
    ctx: Context, x: Tensor, count: int, inverse: bool, real: bool, onesided: bool = True, lengths: Dims = ()
) -> Tensor:
    ctx.require(count <= x.rank, "cannot transform {} axes of shape {}", count, x.shape)
    axes = tuple(range(-count, 0))
    if real and inverse:
        result = transform(ctx, x, lengths if onesided else None, axes, "from half" if onesided else "complex")
        return result.like(real_part(result.dtype))
    return transform(ctx, x, None, axes, "to half" if real and onesided else "complex")


def transform_pairs(
    ctx: Context, x: Tensor, length: Dims | None, axis: int, inverse: bool = False, onesided: bool = False
) -> Tensor:
    """The last axis holds a real part, or a real and an imaginary one."""
    axis = ctx.axis(axis, x.rank)
    ctx.require(axis < x.rank - 1, "the last axis holds the parts of each number, so it cannot be transformed")
    _require_parts(ctx, x.shape[-1])
    kind: Kind = "complex" if not onesided else "from half" if inverse else "to half"
    return x.with_shape((*_transformed(ctx, x.shape[:-1], length, (axis,), kind), 1 if kind == "from half" else 2))


def _require_parts(ctx: Context, parts: Dim) -> None:
    ctx.require(any_of(eq(parts, 1), eq(parts, 2)), "the last axis has size {}, but must have 1 or 2", parts)


def real_to_pairs(ctx: Context, x: Tensor, length: Dims | None = None, dtype: DType | None = None) -> Tensor:
    return Tensor(dtype or x.dtype, (*_transformed(ctx, x.shape, length, (-1,), "to half"), 2))


def pairs_to_real(ctx: Context, x: Tensor) -> Tensor:
    return x.with_shape(_transformed(ctx, x.shape[:-1], None, (-1,), "from half"))


def part_of_pairs(ctx: Context, x: Tensor) -> Tensor:
    return Tensor(types.FLOAT32, x.shape[:-1])


def _frames(ctx: Context, batch: Shape, samples: Dim, length: Dim, step: Dim, onesided: bool) -> tuple[Dim, Dim]:
    """How many frames there are, and how many frequencies in each."""
    ctx.require(ge(step, 1), "the step between frames is {}", step)
    ctx.require(ge(samples, length), "the signal has {} samples, fewer than one frame of {}", samples, length)
    frames = (samples - length) // step + 1
    _count(ctx, (*batch, frames, length), (length,))
    return frames, length // 2 + 1 if onesided else length


def short_time_pairs(
    ctx: Context, signal: Tensor, step: Dim, window: Tensor | None, length: Dim | None, onesided: bool = True
) -> Tensor:
    """Gives `[batch, frames, frequencies, 2]`."""
    batch, samples, *parts = require_rank(ctx, signal, 2, 3, "the signal")
    if parts:
        _require_parts(ctx, parts[0])
    if window is not None:
        (width,) = ranked(ctx, window, 1, "the window")
        length = width if length is None else ctx.agree(width, length, "the window has {} samples, but a frame has {}")
    sizes = _frames(ctx, (batch,), samples, samples if length is None else length, step, onesided)
    return signal.with_shape((batch, *sizes, 2))


def short_time(
    ctx: Context, signal: Tensor, window: Tensor, width: int, length: int, step: int, onesided: bool, as_complex: bool
) -> Tensor:
    """Gives `[..., frequencies, frames]`, as complex numbers or as pairs."""
    require_rank(ctx, signal, 1, 2, "the signal")
    ctx.agree(window.size, width, "the window has {} samples, not {}")
    frames, frequencies = _frames(ctx, signal.shape[:-1], signal.shape[-1], length, step, onesided)
    shape = (*signal.shape[:-1], frequencies, frames)
    return Tensor(complex_of(signal.dtype), shape) if as_complex else Tensor(real_part(signal.dtype), (*shape, 2))


def spectrogram(ctx: Context, audio: Tensor, length: int, step: int) -> Tensor:
    """From `[samples, channels]`. Frames are padded to a power of two."""
    samples, channels = ranked(ctx, audio, 2)
    ctx.require(length >= 2 and step >= 1, "a window of {} with a step of {} makes no frames", length, step)
    frames, padded = maximum((samples - length) // step + 1, 0), 1 << (length - 1).bit_length()
    _count(ctx, (channels, frames, padded), (padded,))
    return audio.with_shape((channels, frames, padded // 2 + 1))


def cepstrum(ctx: Context, spectra: Tensor, coefficients: int) -> Tensor:
    ctx.uncounted()
    return spectra.with_shape((*ranked(ctx, spectra, 3)[:2], coefficients))


def window(ctx: Context, length: Dim, dtype: DType = types.FLOAT32, halved: bool = False) -> Tensor:
    """One number for each sample, or with `halved` for each frequency of a real signal."""
    ctx.require(ge(length, 0), "the length is {}", length)
    return Tensor(dtype, (length // 2 + 1 if halved else length,))


def mel_weights(ctx: Context, bins: Dim, length: Dim, dtype: DType = types.FLOAT32) -> Tensor:
    ctx.require(ge(bins, 0), "there are {} mel bins", bins)
    return Tensor(dtype, (*window(ctx, length, halved=True).shape, bins))


def correlate(ctx: Context, a: Tensor, b: Tensor, mode: str = "valid") -> Tensor:
    (first,), (second,) = ranked(ctx, a, 1), ranked(ctx, b, 1)
    longer, shorter = maximum(first, second), minimum(first, second)
    ctx.require(ge(shorter, 1), "an operand is empty")
    length = {"valid": longer - shorter + 1, "same": longer}.get(mode, first + second - 1)
    ctx.macs(length, shorter)
    return Tensor(floating_in_kind(a.dtype), (length,))
