"""Everything that the product does with a file or a line of text. Any error but a ShapelensError is a fault."""

import json
import tempfile
from contextlib import suppress
from pathlib import Path

import shapelens
from shapelens import formats, types
from shapelens.checks import Checks
from shapelens.comparison import analyse_alike, diff
from shapelens.errors import ShapelensError
from shapelens.export import ExportOptions, export
from shapelens.formats.archive import unpack
from shapelens.formats.detect import ARCHIVES, kind_of
from shapelens.ir.values import Tensor
from shapelens.reports import calls, cost, explain, program, shapes, viewer
from shapelens.reports import diff as diffs
from shapelens.request import Request
from shapelens.symbolic import parse_condition, parse_dim, symbol
from tests.models import model_path

SIZES = (0, 1, 2, 3, 8, 32, 33, 2**31, 2**63 - 1)
EXPORTS = (ExportOptions(), ExportOptions(fold=True), ExportOptions(report="cost.csv"), ExportOptions(weights=False))


def use_file(path, original, rng):
    """Gives the analyses, or none if the file is refused."""
    analyses = []
    with suppress(ShapelensError), tempfile.TemporaryDirectory() as folder:
        model = shapelens.load(path)
        analyses.append(model.analyse())
        with suppress(ShapelensError):
            analyses.append(model.analyse(_other_sizes(analyses[0], rng)))
        analysis = rng.choice(analyses)
        for use in _uses(model, analysis, original, Path(folder), rng):
            with suppress(ShapelensError):
                _check(use())
    return analyses


def _other_sizes(analysis, rng):
    """Numbers for the free sizes, or else a name for a fixed one."""
    if analysis.symbols:
        return Request.of(dims={name: rng.choice(SIZES) for name in analysis.symbols if rng.random() < 0.8})
    tensors = {name: value for name, value in analysis.inputs.items() if isinstance(value, Tensor) and value.dims}
    return Request.of({name: ["n", *value.dims[1:]] for name, value in tensors.items()})


def _uses(model, analysis, original, folder, rng):
    key = rng.choice([*analysis.tensors, "absent"])
    yield lambda: shapes.shapes_json(analysis)
    yield lambda: shapes.shapes_text(analysis, every_node=True)
    yield lambda: cost.cost_json(analysis)
    yield lambda: cost.cost_text(analysis, budget=10**9 if len(analysis.symbols) == 1 else None)
    yield lambda: calls.calls_json(model.calls(), analysis)
    yield lambda: calls.calls_text(model.calls(), analysis)
    yield lambda: explain.explain_text(analysis)
    yield lambda: explain.explain_json(analysis, key)
    yield lambda: program.program_text(analysis, {name: rng.choice(SIZES) for name in analysis.symbols})
    yield lambda: viewer.write_document(analysis, _made(folder / "document"))
    yield lambda: _export(model, analysis.request, rng.choice((*EXPORTS, ExportOptions(outputs=(key,)))), folder)
    yield lambda: _compare(original, model, folder)
    for name in rng.sample(list(model.ir.weights), min(2, len(model.ir.weights))):
        yield lambda name=name: viewer.answer(model.ir, Request(), {"ask": "weight", "name": name})


def _check(report):
    json.dumps(report, allow_nan=False)


def _made(folder):
    folder.mkdir()
    return folder


def _export(model, request, options, folder):
    return export(model.ir, request, options, folder / "exported").to_json()


def _compare(original, model, folder):
    found = diff(*analyse_alike(formats.read(original), model.ir, Request()))
    viewer.write_diff_document(found, _made(folder / "diff"))
    return diffs.diff_json(found), diffs.diff_text(found), diffs.diff_markdown(found)


def use_archive(path):
    """Gives the files that it held, or none if it is refused."""
    with suppress(ShapelensError), tempfile.TemporaryDirectory() as folder:
        return unpack(path, Path(folder)) if kind_of(path) in ARCHIVES else []
    return []


def use_text(text):
    """As a formula, a type, a file of checks, and each part of a request."""
    for parse in (parse_dim, parse_condition):
        with suppress(ShapelensError):
            str(parse(text, symbol))
    with suppress(ShapelensError):
        assert types.parse_type(str(parsed := types.parse_type(text))) == parsed
    for parse in (Checks.from_toml, cost.parse_bytes):
        with suppress(ShapelensError):
            parse(text)
    for option in ("shapes", "dims", "values", "assume"):
        with suppress(ShapelensError):
            _use_request(Request.from_options(**{option: [text]}))
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return
    with suppress(ShapelensError):
        ExportOptions.from_json(data)
    with suppress(ShapelensError):
        _use_request(Request.from_json(data))


def _use_request(request):
    request = Request.from_json(request.to_json())
    for name in ("onnx/report_pool_ceil_mode", "onnx/flow_loop_counted"):
        analysis = shapelens.load(model_path(name)).analyse(request)
        _check((shapes.shapes_json(analysis), cost.cost_text(analysis), explain.explain_text(analysis)))
