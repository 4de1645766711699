"""What each kind of job does. Each writes `result.json` and gives a summary with `ok` and `message`."""

import zipfile
from collections.abc import Callable
from typing import Any

from shapelens.analysis import Analysis
from shapelens.analysis.calls import Calls
from shapelens.checks import Checks
from shapelens.checks.outcome import first_problem
from shapelens.checks.run import run_checks
from shapelens.errors import RequestError
from shapelens.export import ExportOptions, export, file_name
from shapelens.reports.calls import calls_json
from shapelens.reports.checks import checks_json
from shapelens.reports.cost import cost_json, parse_bytes
from shapelens.reports.diff import diff_json
from shapelens.reports.explain import explain_json
from shapelens.reports.shapes import shapes_json
from shapelens.reports.viewer import answer, write_diff_document, write_document
from shapelens.request import Request
from shapelens_web.jobs.child.figures import figures_of
from shapelens_web.jobs.child.order import Order

Summary = dict[str, Any]


def _verdict(order: Order, analysis: Analysis) -> Summary:
    return {"ok": analysis.ok, "message": "" if analysis.ok else order.for_people(first_problem(analysis))}


def _shapes(order: Order, *, formulas: bool) -> Summary:
    order.takes("names_only")
    analysis = order.analyse(order.read())
    order.stage("preparing the graph")
    write_document(analysis, order.results)
    order.write_result(shapes_json(analysis, formulas=formulas))
    return _verdict(order, analysis) | figures_of(analysis) | {"missing_files": order.missing_files(analysis.model)}


def calls(order: Order) -> Summary:
    order.takes()
    model = order.read()
    order.write_result(calls_json(Calls(model), order.analyse(model) if order.request != Request() else None))
    return {"ok": True, "message": ""}


def cost(order: Order) -> Summary:
    order.takes("budget")
    budget = parse_bytes(str(order.options["budget"])) if "budget" in order.options else None
    analysis = order.analyse(order.read())
    order.write_result(cost_json(analysis, budget=budget))
    return _verdict(order, analysis)


def explain(order: Order) -> Summary:
    order.takes("tensor", "axis")
    tensor, axis = order.options.get("tensor"), order.options.get("axis")
    if not isinstance(tensor, str | None) or not isinstance(axis, int | None):
        raise RequestError('"tensor" must be a name, and "axis" a whole number.')
    analysis = order.analyse(order.read())
    order.write_result(explain_json(analysis, tensor, axis))
    return _verdict(order, analysis)


def question(order: Order) -> Summary:
    order.write_result(answer(order.read(), order.request, order.options))
    return {"ok": True, "message": ""}


def diff(order: Order) -> Summary:
    order.takes("names_only")
    _, found = order.compare()
    assert found is not None
    order.stage("preparing the graph")
    write_diff_document(found, order.results)
    report = diff_json(found)
    order.write_result(report)
    return {"ok": not found.breaking, "message": report["summary"], "breaking": found.breaking}


def check(order: Order) -> Summary:
    checks = Checks.from_toml(str(order.options["checks"]))
    analysis, baseline = order.compare()
    order.stage("checking")
    report = checks_json(run_checks(checks, analysis, baseline))
    order.write_result(report)
    return report


def exported(order: Order) -> Summary:
    options = ExportOptions.from_json(order.options)
    model = order.read()
    order.stage("exporting")
    folder = order.folder / "scratch" / "export"
    folder.mkdir()
    result = export(model, order.request, options, folder / file_name(model, options))
    report = result.to_json()
    order.write_result(report)
    if len(result.files) == 1:
        order.offer(result.files[0].rename(order.results / result.files[0].name))
    elif result.files:  # A model's files work only together, in their folders.
        with zipfile.ZipFile(archive := order.results / f"{result.files[0].stem}.zip", "w") as bundle:
            for path in result.files:
                bundle.write(path, path.relative_to(folder))
        order.offer(archive)
    return {"ok": result.ok, "message": result.refusal or "", "notes": [*report["rewrites"], *report["notes"]]}


KINDS: dict[str, Callable[[Order], Summary]] = {
    "symbolic": lambda order: _shapes(order, formulas=True),
    "infer": lambda order: _shapes(order, formulas=False),
    **{kind.__name__: kind for kind in (calls, cost, explain, question, diff, check)},
    "export": exported,
}
