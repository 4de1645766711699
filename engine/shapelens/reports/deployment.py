"""What the next tool needs to hear: the chosen sizes as its arguments, and the tensors that are still dynamic."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from shapelens.analysis import Analysis
from shapelens.analysis.names import listed
from shapelens.analysis.wording import node_text, value_text
from shapelens.errors import RequestError
from shapelens.ir.graph import Model, producers_of
from shapelens.ir.traversal import tensors_in
from shapelens.ir.values import NEVER, VARYING, Repeated, Tensor, Unknown, Value
from shapelens.symbolic import Origin, Symbol, symbols_of


def tool_arguments(analysis: Analysis) -> dict[str, str]:
    """For each tool that takes the analysed file, its argument for the sizes, quoted for a shell."""
    model = analysis.model
    if model.format == "lite":
        raise RequestError("converter_lite and trtexec take the model that this .ms file was made from; open that.")
    shapes = {name: value.dims for name, value in analysis.inputs.items() if isinstance(value, Tensor)}
    for name, dims in shapes.items():
        if dims is None or not all(isinstance(size, int) for size in dims):
            shape = value_text(analysis, analysis.inputs[name])
            raise RequestError(f'"{model.label(name)}" is {shape}; give every size a number with --shape or --dim.')
    sized = {name: [str(size) for size in dims] for name, dims in shapes.items() if dims}
    listing = ";".join(f"{model.label(name)}:{','.join(sizes)}" for name, sizes in sized.items())
    arguments = {"converter_lite": f"--inputShape={shlex.quote(listing)}"}
    declared = {name: getattr(model.declared.get(name), "shape", None) or (None,) for name in sized}
    # trtexec refuses a shape for an input that the file fixes.
    free = [name for name in sized if not all(isinstance(size, int) for size in declared[name])]
    if model.format == "onnx" and free:
        quoted = {name: f"'{name}'" if ":" in name else name for name in free}
        listing = ",".join(f"{quoted[name]}:{'x'.join(sized[name])}" for name in free)
        arguments["trtexec"] = f"--shapes={shlex.quote(listing)}"
    return arguments


def dynamic_tensors(analysis: Analysis, model: Model) -> list[dict[str, str]]:
    """Those of `model`, which was made from the analysed one and has its names."""
    names = dict.fromkeys([*model.main.inputs, *producers_of(model.nodes())])
    gaps = {name: gap.reason for node, gap in analysis.gaps.items() for name in node.outputs}
    return [
        {"tensor": model.label(name) + key.removeprefix(name), "shape": value_text(analysis, part), "why": why}
        for name in names
        if name in analysis.values
        for key, part in _parts(name, analysis.values[name])
        if (why := _why_dynamic(analysis, part, gaps.get(name)))
    ]


def _parts(name: str, value: Value) -> Iterator[tuple[str, Value]]:
    if isinstance(value, Unknown | Repeated) and value is not NEVER:
        yield name, value
    yield from tensors_in(name, value)


def _why_dynamic(analysis: Analysis, value: Value, gap: str | None) -> str | None:
    if isinstance(value, Repeated):
        return "it is a list whose length is not fixed"
    if not isinstance(value, Tensor) or value.dims is None:
        return gap or ("its rank is not fixed" if isinstance(value, Tensor) else "it follows from an unknown tensor")
    sizes = [VARYING if size is None else size for size in analysis.info(value).shape or ()]
    found = sorted({each for size in sizes for each in symbols_of(size)}, key=lambda each: each.name)
    free = [each.name for each in found if each.origin is Origin.INPUT and each is not VARYING]
    reasons = [f"{listed(free)} {'are' if free[1:] else 'is'} not pinned"] if free else []
    return "; ".join(reasons + [_cause(analysis, each) for each in found if each.name not in free]) or None


def _cause(analysis: Analysis, each: Symbol) -> str:
    if each is VARYING:
        return "a size changes between calls or trips of a loop"
    if birth := analysis.data_symbols.get(each):
        return f"{each.name} depends on the data at {node_text(analysis.model, birth.node)}"
    return f"{each.name} is an input's value"
