"""Checks every MindIR recipe against MindSpore 2.10 and 2.0, and that docs/operators.md says what is covered.

python -m verify.operator_coverage [--write]
"""

from __future__ import annotations

import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from onnx import defs

from benchmarks.common import Targets, oracle_python
from shapelens.formats.lite.operators import TABLE as LITE
from shapelens.formats.lite.schema import OPERATORS as LITE_OPERATORS
from shapelens.formats.mindir.operators import TABLE as MINDIR
from shapelens.formats.onnx.operators import TABLE as ONNX
from shapelens.rules.table import OperatorTable
from verify.mindspore_differential.session import Tally, check
from verify.mindspore_differential.trials import recipes_named

PAGE = Path(__file__).resolve().parents[1] / "docs" / "operators.md"
TRIALS = 2

OPENING = """\
# Operators

These operators have a rule, which gives their shapes, dtypes and cost and the sizes that they refuse. A report names
any other operator. Its results are unknown, or the file's own and marked `stored`, and inference goes on past it.
[The Python API](python.md) shows how to register a rule.

`python -m verify.operator_coverage --write` generates this page.

## Where a verdict differs from a runtime's

A file does not say which device or release will run it. A size is refused if it has no meaning, and accepted if some
device or release gives it one.

| Operator | shapelens | The runtime |
| --- | --- | --- |
| MindIR BatchMatMul whose batches broadcast | Accepts it | Refuses it on CPU and GPU |
| Lite Where and PowFusion whose operands broadcast | Accepts them | 2.0 refuses most, and gives some another shape |
| Lite Gather past the end of its table | Refuses it | 2.0 runs it; later kernels return an error |
| Lite convolutions and pools whose window does not fit | Refuses them | 2.0 gives one position |
| Lite Split and SpaceToBatchND that leave a remainder | Refuses them | 2.0 drops the remainder |
| Lite Split into equal parts, or with a size of -1 | Follows the input | 2.0 keeps the sizes of its first input |
| ONNX and Lite Reshape to a computed size of 0 | The contract rules it out | Takes the input's size on that axis |
| ONNX reductions of a scalar along a second axis | Refuses them | Runs them, unless it sees the rank on loading |
| Gradient and sparse operators whose operands do not match | Accepts some | Refuses more |
"""


def paragraph(text: str) -> str:
    return textwrap.fill(text, 120, break_long_words=False, break_on_hyphens=False) + "\n"


def families(table: OperatorTable) -> dict[str, str]:
    return {name: row.family for name, row in table}


def by_family(operators: Mapping[str, str], marks: Mapping[str, str]) -> list[str]:
    names = defaultdict(list)
    for name, family in sorted(operators.items(), key=lambda item: item[0].lower()):
        names[family].append(name.rpartition(":")[2] + marks.get(name, ""))
    return [paragraph(f"**{family.capitalize()}:** {', '.join(names[family])}") for family in sorted(names)]


def out_of(names: Iterable[str], covered: Mapping[str, str], what: str) -> str:
    missing = sorted(set(names) - covered.keys())
    total = len(set(names))
    rest = f" Those without are {', '.join(missing)}." if missing else ""
    return paragraph(f"{total - len(missing)} of the {total} {what} have a rule.{rest}")


def mindir_section(tally: Tally) -> list[str]:
    operators = families(MINDIR)
    checked = tally.checked & operators.keys()
    marks = {name: "°" if name in checked else "†" for name in operators.keys() - (checked & tally.by_kernel)}
    summary = (
        f"{len(operators)} primitives have a rule. Of these, {len(checked & tally.by_kernel)} were checked against the "
        f"CPU kernels of MindSpore 2.10 or 2.0, at random shapes and arguments. The {len(checked - tally.by_kernel)} "
        "marked ° were checked against what its compiler infers. That run does not cover those marked †."
    )
    return ["## MindIR\n", paragraph(summary), *by_family(operators, marks)]


def lite_section() -> list[str]:
    operators = {name: family for name, family in families(LITE).items() if name in LITE_OPERATORS.values()}
    summary = out_of(LITE_OPERATORS.values(), operators, "operators in the schema")
    return ["## MindSpore Lite\n", summary, *by_family(operators, {})]


def onnx_section() -> list[str]:
    operators = families(ONNX)
    standard = {f"{each.domain}:{each.name}".lstrip(":") for each in defs.get_all_schemas()}
    others = {name: family for name, family in operators.items() if name not in standard and name != "Call"}
    return [
        "## ONNX\n",
        out_of(standard, operators, f"standard operators up to opset {defs.onnx_opset_version()}"),
        *by_family({name: family for name, family in operators.items() if name in standard}, {}),
        "### onnxruntime's own operators\n",
        *by_family(others, {}),
    ]


def main() -> None:
    tally, targets = Tally(), Targets()
    for runtime in ("ms", "ms20"):
        check(tally, oracle_python(runtime), list(recipes_named("*")), TRIALS)
    print(tally)
    page = "\n".join([OPENING, *mindir_section(tally), *lite_section(), *onnx_section()])
    if "--write" in sys.argv:
        PAGE.write_text(page)
    targets.at_most("recipes that disagree with MindSpore", tally.wrong, 0)
    targets.at_most("primitives short of a thousand", max(1000 - len(tally.checked), 0), 0)
    targets.at_most("pages out of date (use --write)", int(PAGE.read_text() != page), 0)
    targets.exit()


if __name__ == "__main__":
    main()
