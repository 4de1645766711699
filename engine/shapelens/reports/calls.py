"""The report of `calls`."""

from __future__ import annotations

from typing import Any

from shapelens.analysis.calls import Calls, CallSite
from shapelens.analysis.closure_flow import Callee
from shapelens.analysis.result import Analysis
from shapelens.analysis.wording import counted
from shapelens.ir.graph import Function


def _ruled_out(calls: Calls, analysis: Analysis | None) -> set[Function]:
    """The functions that never run under the analysis's request."""
    if analysis is None or analysis.gaps or not analysis.ok:
        return set()
    return set(calls.callers) - {each.target for each, paths in analysis.paths.of.items() if paths}


def calls_json(calls: Calls, analysis: Analysis | None = None) -> dict[str, Any]:
    model, ruled_out = calls.model, _ruled_out(calls, analysis)
    recursive = {function for group in calls.cycles for function in group}
    return {
        "main": model.main.name,
        "has_indirect_calls": calls.has_indirect_calls,
        "has_escaping_closures": bool(calls.escaping),
        "cycles": [[function.name for function in group] for group in calls.cycles],
        "functions": [
            {
                "name": function.name,
                "label": model.label(function.name),
                "nodes": len(function.nodes),
                "recursive": function in recursive,
                "escapes": function in calls.escaping,
                "ruled_out": function in ruled_out,
                "free_variables": list(calls.free_variables[function]),
                "callers": [site.node.key for site in calls.callers[function]],
                "parameters": [
                    {
                        "name": parameter,
                        "arguments": [{"call": site.node.key, "value": name} for site, name in found],
                    }
                    for parameter, found in calls.arguments(function).items()
                ],
            }
            for function in model.functions.values()
        ],
        "calls": [
            {
                "node": site.node.key,
                "op": site.node.op.name,
                "in": site.caller.name,
                "arguments": list(site.arguments),
                "indirect": site.indirect,
                "open": site.open,
                "targets": [
                    {"function": target.function.name, "bound": list(target.bound), "gradient": target.gradient}
                    for target in site.targets
                ],
            }
            for site in calls.sites.values()
        ],
    }


def calls_text(calls: Calls, analysis: Analysis | None = None) -> str:
    model, label = calls.model, calls.model.label
    if not calls.sites:
        return "The model makes no calls."
    recursive = {function for group in calls.cycles for function in group}
    ruled_out, sections = _ruled_out(calls, analysis), []
    for function in model.functions.values():
        marks = {
            "main": function is model.main,
            "recursive": function in recursive,
            "escapes": function in calls.escaping,
            "not run at these sizes": function in ruled_out,
        }
        notes = ", ".join(mark for mark, holds in marks.items() if holds)
        lines = [f"{label(function.name)}({', '.join(map(label, function.inputs))}){f'  [{notes}]' if notes else ''}"]
        if callers := dict.fromkeys(label(site.caller.name) for site in calls.callers[function]):
            lines.append(f"  called by {', '.join(callers)}")
        if free := calls.free_variables[function]:
            lines.append(f"  reads {', '.join(map(label, free))} from outside")
        for site in (calls.sites[node] for node in function.nodes if node in calls.sites):
            options = [_target_text(calls, site, each) for each in site.targets] + ["an unknown function"] * site.open
            lines.append(f"  calls {'indirectly ' * site.indirect}" + "\n     or ".join(options or ["nothing"]))
        sections.append("\n".join(lines))
    facts = [
        f"{counted(len(model.functions), 'function')} and {counted(len(calls.sites), 'call')}.",
        *(f"Recursion: {', '.join(label(function.name) for function in group)}." for group in calls.cycles),
        "Some calls are indirect." if calls.has_indirect_calls else "No call is indirect.",
        "Some closures escape." if calls.escaping else "No closure escapes.",
    ]
    return "\n\n".join([*sections, "\n".join(facts)])


def _target_text(calls: Calls, site: CallSite, target: Callee) -> str:
    label = calls.model.label
    arguments = ", ".join(label(name) if name else "_" for name in target.bound + site.arguments)
    return f"{'the gradient of ' * target.gradient}{label(target.function.name)}({arguments})"
