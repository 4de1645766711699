"""Seeded damage to a model file, and a walk over everything that a reader decodes lazily."""

import random
from contextlib import suppress

from shapelens import formats
from shapelens.errors import ModelFileError


def damaged_copies(data, count):
    rng = random.Random(len(data))
    for _ in range(count):
        copy = bytearray(data)
        for _ in range(rng.choice((1, 2, 8))):
            copy[rng.randrange(len(copy))] = rng.choice((0, 1, 127, 128, 255, rng.randrange(256)))
        yield copy[: rng.randrange(len(copy))] if rng.random() < 0.1 else copy


def opens(read, path):
    """Whether the file reads. Any error but ModelFileError is raised."""
    try:
        model = read(path)
    except ModelFileError:
        return False
    for lazy in (model.declared, model.quantisation):
        for name in lazy:
            with suppress(ModelFileError):
                lazy[name]
    for weight in model.weights.values():
        with suppress(ModelFileError):
            formats.decode(model, weight)
    return True
