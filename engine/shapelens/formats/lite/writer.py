"""Writes a Lite model with other input sizes and stored shapes.

The source's bytes are kept, so fields that we do not know survive. What changes is appended, and the offset that led
to the old value is turned to the new one, since a FlatBuffer's offsets may only point forwards.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path, PureWindowsPath

from flatbuffers import Builder, packer

from shapelens.formats.editing import ONLY_SIZES
from shapelens.formats.limits import MAX_FILE_BYTES
from shapelens.formats.lite.buffer import Buffer, Tables, opened
from shapelens.formats.lite.builder import place
from shapelens.formats.lite.dtypes import TENSOR_LIST
from shapelens.formats.lite.reader import read
from shapelens.formats.lite.tensors import all_tensors
from shapelens.formats.output import Output, WriteError
from shapelens.formats.wire import Piece
from shapelens.ir.data import FileRange
from shapelens.ir.graph import Declared, Model

_MAX_INT32 = 2**31 - 1
_ALIGNMENT = 16


def write(model: Model, output: Output, *, weights: bool = True) -> None:
    if not weights:
        raise WriteError("A MindSpore Lite model cannot be written without its weights; export it with them.")
    source = model.files[0]
    original = read(source)
    has_new_weights = any(original.weights.get(name) != weight for name, weight in model.weights.items())
    if has_new_weights or _structure(model) != _structure(original):
        raise WriteError(ONLY_SIZES)
    builder = Builder()
    with opened(source) as buffer:
        targets = dict(_new_shapes(model, original, buffer, builder))
        renamed = _copy_data_files(original, output)
        targets.update(_new_locations(source, renamed, buffer, builder))
        size = buffer.size
    output.write(_patched(FileRange(source, 0, size), builder, targets))


def _structure(model: Model) -> object:
    """Attributes are compared as text, because NaN is not equal to itself."""
    texts = {op: (op.name, repr(op.attributes)) for op in {node.op for node in model.nodes()}}
    nodes = [(texts[node.op], node.inputs, node.outputs) for node in model.nodes()]
    return model.main.inputs, model.main.outputs, nodes


def _new_shapes(model: Model, original: Model, buffer: Buffer, builder: Builder) -> Iterator[tuple[int, int]]:
    """Each offset to turn, with what was placed for it."""
    tables, vector = all_tensors(buffer), buffer.graph["allTensors"]
    data_types, pointers, sharers = tables.column("dataType"), tables.places("dims"), Counter(tables.positions)
    copied: dict[int, tuple[int, ...]] = {}
    placed_dims = cache(partial(place, builder, "[i32]"))
    for name, before in original.declared.items():
        dims, index = _dims(model.declared.get(name)), int(name)
        if dims == _dims(before) or data_types[index] == TENSOR_LIST:
            continue
        is_input = name in model.main.inputs
        if max(dims, default=0) > _MAX_INT32 or (is_input and 0 in dims):
            raise WriteError(
                f'A MindSpore Lite file cannot declare the shape {list(dims)} for "{model.label(name)}"; '
                f"choose sizes from 1 to {_MAX_INT32}."
            )
        if pointers[index] and sharers[tables.positions[index]] == 1:
            yield pointers[index], placed_dims(dims)
        elif is_input or not tables.has_unknown_fields(index):
            copied[index] = dims
    copies = buffer.values("Tensor", [tables.positions[index] for index in copied])
    for (index, dims), copy in zip(copied.items(), copies, strict=True):
        yield vector + 4 + 4 * index, place(builder, "Tensor", copy | {"dims": placed_dims(dims)})


def _dims(declared: Declared | None) -> tuple[int, ...]:
    return tuple(size if isinstance(size, int) else -1 for size in (declared and declared.shape) or ())


def _copy_data_files(model: Model, output: Output) -> dict[Path, str]:
    """The copies are named after the output, so that they replace no other model's weights."""
    renamed = {path: f"{output.path.stem}{f'.{at}' if at else ''}.msw" for at, path in enumerate(model.files[1:])}
    for path, name in renamed.items():
        output.write([FileRange(path, 0, path.stat().st_size)], beside=name)
    return renamed


def _new_locations(
    source: Path, renamed: dict[Path, str], buffer: Buffer, builder: Builder
) -> Iterator[tuple[int, int]]:
    placed = {path: place(builder, "str", name) for path, name in renamed.items()}
    vectors = all_tensors(buffer).column("externalData") if placed else []
    externals = Tables(buffer, "ExternalData", buffer.first_items(vectors))
    for pointer, location in zip(externals.places("location"), externals.values("location"), strict=True):
        if (path := source.parent / PureWindowsPath(location).as_posix()) in placed:
            yield pointer, placed[path]


def _patched(source: FileRange, builder: Builder, targets: dict[int, int]) -> Iterator[Piece]:
    if not targets:
        yield source
        return
    builder.Finish(place(builder, "Vec", {}))
    appended = bytes(-source.length % _ALIGNMENT) + bytes(builder.Output())
    end = source.length + len(appended)
    if end > MAX_FILE_BYTES:
        raise WriteError("With its shapes the model would pass the 2 GB that a .ms file can hold; convert it again.")
    copied = 0
    for pointer, distance in sorted(targets.items()):
        if pointer > copied:
            yield source._replace(offset=copied, length=pointer - copied)
        yield packer.uoffset.pack(end - distance - pointer)
        copied = pointer + packer.uoffset.size
    yield source._replace(offset=copied, length=source.length - copied)
    yield appended
