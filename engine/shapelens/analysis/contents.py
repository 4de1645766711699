"""The numbers that a request gives for a small input, in that input's dtype."""

from __future__ import annotations

import json

from shapelens.errors import RequestError
from shapelens.ir.values import MAX_ELEMENTS, Element
from shapelens.types import INT64, DType

_LARGEST_FLOATS = {"float16": 65504, "float64": 1.7e308}


def _fits(number: float, dtype: DType | None) -> bool:
    dtype = dtype or INT64
    if dtype.is_integer:
        half = 1 << (dtype.bits - 1)
        return -half <= number < half if dtype.is_signed else 0 <= number < 2 * half
    return abs(number) <= _LARGEST_FLOATS.get(dtype.name, 3.4e38)


def parse_contents(label: str, text: str, dtype: DType | None) -> tuple[Element, ...]:
    flat = text.lower().translate(str.maketrans("[](),", "     ")).split()
    try:
        numbers = json.loads(f"[{','.join(flat)}]")
    except (ValueError, RecursionError):
        numbers = [text]
    if len(numbers) > MAX_ELEMENTS:
        raise RequestError(f'"{label}" is given {len(numbers)} values, and only {MAX_ELEMENTS} can decide a shape.')
    if all(isinstance(number, int | float) for number in numbers):
        if not all(_fits(number, dtype) for number in numbers):
            raise RequestError(f'"{text[:40]}" is out of range for "{label}", which holds {(dtype or INT64).name}.')
        if dtype is None:
            return tuple(numbers)
        if dtype.is_float:
            return tuple(map(float, numbers))
        if dtype.is_bool and all(number in (0, 1) for number in numbers):
            return tuple(map(bool, numbers))
        if dtype.is_integer and all(number % 1 == 0 for number in numbers):
            return tuple(map(int, numbers))
    wanted = (
        "true or false" if dtype and dtype.is_bool else "whole numbers" if dtype and dtype.is_integer else "numbers"
    )
    raise RequestError(f'"{text[:40]}" is no value for "{label}", which holds {wanted}.')
