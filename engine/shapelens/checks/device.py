"""Whether the target device accepts a model as its file declares it."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from shapelens.analysis import Analysis
from shapelens.analysis.names import listed
from shapelens.analysis.result import TensorInfo
from shapelens.checks.outcome import Outcome, unless_unknown
from shapelens.checks.rules import Device
from shapelens.ir.graph import CALL, CONSTANT, Model


def device_outcomes(device: Device, analysis: Analysis) -> Iterator[Outcome]:
    if device.operators is not None:
        yield _operators(analysis.model, device.operators)
    if device.max_opset is not None:
        yield _opset(analysis.model, device.max_opset)
    if (dtypes := device.dtypes) is not None:
        yield _tensors(
            "Dtypes", analysis, lambda info: info.dtype.name in dtypes if info.dtype else None, "an accepted dtype"
        )
    if (rank := device.max_rank) is not None:
        wanted = f"a rank of {rank} or less"
        yield _tensors("Rank", analysis, lambda info: None if info.shape is None else len(info.shape) <= rank, wanted)
    if device.static_shapes:
        yield _tensors("Static shapes", analysis, _is_static, "a static shape")


def _is_static(info: TensorInfo) -> bool | None:
    return None if info.shape is None else all(isinstance(size, int) for size in info.shape)


def _operators(model: Model, accepted: frozenset[str]) -> Outcome:
    operators = {node.op for node in model.nodes()}
    # MindIR's plumbing is the compiler's bookkeeping, which no device runs.
    used = {op.name for op in operators if model.format != "mindir" or model.operators.family(op) != "plumbing"}
    if refused := sorted(used - accepted - {CALL, CONSTANT}):
        return Outcome("Operators", "failed", f"the device lacks {listed(refused)}")
    return Outcome("Operators", "passed", "the device has every operator")


def _opset(model: Model, highest: int) -> Outcome:
    if model.format != "onnx":
        return Outcome("Opset", "passed", "only ONNX has opsets")
    opset = model.opsets.get("", model.opsets.get("ai.onnx", 0))
    return Outcome("Opset", "passed" if opset <= highest else "failed", f"opset {opset}, of at most {highest}")


def _tensors(name: str, analysis: Analysis, accepts: Callable[[TensorInfo], bool | None], wanted: str) -> Outcome:
    verdicts = {key: accepts(info) for key, info in analysis.tensors.items()}
    if refused := [key for key, verdict in verdicts.items() if verdict is False]:
        info = analysis.tensors[refused[0]]
        example = f"{analysis.model.label(refused[0])}: {info.dtype.name if info.dtype else ''}{list(info.shape or ())}"
        return Outcome(name, "failed", f"{len(refused):,} of {len(verdicts):,} tensors lack {wanted}, first {example}")
    if not analysis.ok:
        return Outcome(name, "undecided", "the model fails before all its tensors are known")
    outcome = unless_unknown(name, analysis, f"every tensor has {wanted}")
    unknown = [key for key, verdict in verdicts.items() if verdict is None]
    if unknown and outcome.verdict == "passed":
        return Outcome(name, "undecided", f"this is not known for {analysis.model.label(unknown[0])}")
    return outcome
