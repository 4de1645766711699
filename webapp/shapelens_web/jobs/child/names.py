"""Applying a version's dimension names, which may have been chosen for an earlier version."""

from contextlib import suppress

from shapelens.analysis import Analysis, analyse
from shapelens.analysis.inputs import inputs_of
from shapelens.analysis.names import assign
from shapelens.errors import RequestError
from shapelens.ir.graph import Model
from shapelens.ir.traversal import ordered_symbols
from shapelens.ir.values import Tensor
from shapelens.request import FREE, Request, split_shape


def analyse_with_names(model: Model, request: Request) -> Analysis:
    """Names only what the file leaves free, and drops the names that no longer fit."""
    shapes = _fitting_shapes(model, request)
    renamed = {old: new for old, new in request.dims.items() if str(new).isidentifier()}
    with suppress(RequestError):
        return analyse(model, Request(shapes, renamed))
    with suppress(RequestError):
        present = {each.name for each in ordered_symbols(inputs_of(model, Request(shapes)).values.values())}
        return analyse(model, Request(shapes, {old: new for old, new in renamed.items() if old in present}))
    return analyse(model)


def _fitting_shapes(model: Model, request: Request) -> dict[str, str]:
    inputs = inputs_of(model, Request()).values
    declared = {name: value.dims for name, value in inputs.items() if isinstance(value, Tensor) and value.dims}
    labels = {name: model.label(name) for name in declared}
    shapes = {}
    for pattern, text in request.shapes.items():
        # ValueError is zip's, for another rank.
        with suppress(RequestError, ValueError):
            for name in assign({pattern: text}, labels):
                shapes[name] = ",".join(
                    str(size) if isinstance(size, int) else FREE if wanted.isdecimal() else wanted
                    for size, wanted in zip(declared[name], split_shape(text), strict=True)
                )
    return shapes
