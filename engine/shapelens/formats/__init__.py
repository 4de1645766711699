"""Reading and writing every format. A format's package is imported only when a file needs it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shapelens import progress
from shapelens.collector import collector_paused
from shapelens.errors import ModelFileError
from shapelens.formats.detect import ARCHIVES, FORMATS, kind_of
from shapelens.formats.limits import MAX_NODES, too_many_nodes
from shapelens.ir.data import TensorData, Weight
from shapelens.ir.graph import Model

if TYPE_CHECKING:
    from numpy.typing import NDArray


@collector_paused()
def read(path: str | os.PathLike[str]) -> Model:
    """Read a model from its file, or from a folder or archive that holds one. Only content decides the format."""
    path = Path(path)
    progress.begin(f"Reading {path.name}")
    try:
        kind = None if path.is_dir() else kind_of(path)
        if kind not in FORMATS:
            path = find_model(path)
            kind = kind_of(path)
        model: Model = import_module(f"{__name__}.{kind}.reader").read(path)
    except FileNotFoundError:
        raise ModelFileError(f"{path} does not exist; check the path.") from None
    except OSError as error:
        raise ModelFileError(f"{path.name} cannot be read ({error.strerror}); check the file and its disk.") from None
    nodes = list(chain.from_iterable(function.nodes for function in model.functions.values()))
    if len(nodes) > MAX_NODES:
        raise too_many_nodes(path)
    model.operators.require_inputs(nodes)
    progress.begin("Analysing")
    return model


def find_model(path: Path) -> Path:
    """The graph's file in a folder or archive. An archive is unpacked to a folder that lasts as long as the process."""
    from shapelens.formats import archive, folders

    if path.is_dir():
        path = folders.likeliest_file(path, path.absolute().name)
    if kind_of(path) in ARCHIVES:
        path = folders.likeliest_file(archive.unpacked(path), path.name)
    if kind_of(path) not in FORMATS:
        from shapelens.formats.foreign import why_unreadable

        raise ModelFileError(why_unreadable(path))
    return path


def write(model: Model, path: Path, *, weights: bool = True, keep: Iterable[Path] = ()) -> tuple[Path, ...]:
    """Write a model in its own format, never over its own files or those in `keep`. Gives the files written."""
    from shapelens.formats.output import Output

    if weights and model.missing_files:
        raise ModelFileError(
            f"The weights in {model.missing_files[0]} are missing or cut short; "
            "put that file beside the model, or export without weights."
        )
    progress.begin(f"Writing {path.name}")
    with Output(path, [*model.files, *keep]) as output:
        import_module(f"{__name__}.{model.format}.writer").write(model, output, weights=weights)
    return output.files


def decode(model: Model, tensor: Weight | TensorData) -> NDArray[Any]:
    """A constant's contents. Element types that NumPy lacks come as float32, int8 or uint8."""
    from shapelens.formats.arrays import raw_array

    data = tensor.data if isinstance(tensor, Weight) else tensor
    if data.encoding == "raw" or data.content is None:
        return raw_array(data)
    if data.encoding == "compressed":
        raise ModelFileError("This tensor is compressed, so its values cannot be read; open the uncompressed model.")
    array: NDArray[Any] = import_module(f"{__name__}.{model.format}.encodings").decode(model, tensor)
    return array
