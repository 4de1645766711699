"""Checks contracts against the real runtimes, at 50 sizes for each network. Needs ../shared.

    python verify/contracts.py [--untied] [CASE...]

Twenty sizes are drawn blindly around the recorded ones, and the rest in pairs on both sides of the contract's edges.
At each, the contract's text, `evaluate` and `infer` must all give the runtime's verdict. With --untied, every input
dimension has a size of its own. A size that crashes the runtime has no verdict, and is counted apart.
"""

import argparse
import hashlib
import json
import random
import re
import subprocess
import sys

import shapelens
from benchmarks.common import corpus, oracle_python
from verify.unseen_models import RECIPES, ROOT, record

NETWORKS = [
    *("mindir/yolo", "mindir/separator", "mindir/video", "mindir/mint_gpt"),
    *("lite/yolo", "lite/wavenet", "lite/mixer", "lite/inception"),
    *("onnx/mobilevit", "onnx/conformer", "onnx/longformer", "onnx/encodec"),
]
SIZES, BLIND = 50, 20
CRASH = re.compile(r"^(stopped by|died with) signal|^the runtime crashed")
RUNTIMES = {"mindir": "ms", "lite": "ms20", "onnx": "onnx"}


def chosen_sizes(case, accepts):
    rng, recorded = random.Random(case.name), [run["dims"] for run in case.truth["runs"]]
    largest = {name: max(dims[name] for dims in recorded) + 3 for name in recorded[0]}
    chosen, chance = {}, min(0.5, 1.5 / len(largest))

    def near(dims):
        return {name: rng.randint(1, largest[name]) if rng.random() < chance else max(dims[name], 1) for name in dims}

    def choose(*each):
        chosen.update((tuple(dims.values()), dims) for dims in each)

    for attempt in range(20_000):
        if len(chosen) >= SIZES:
            break
        dims = near(rng.choice([*recorded, *chosen.values()]))
        name = rng.choice(list(dims))
        neighbour = dims | {name: dims[name] + 1}
        if len(chosen) < BLIND or attempt > 10_000:
            choose(dims)
        elif accepts(dims) != accepts(neighbour):
            choose(dims, neighbour)
    return list(chosen.values())[:SIZES]


def complaints(case, sizes):
    """What the runtime says against each size, or None. It is asked once, as MindSpore takes seconds for each."""
    value = corpus().evaluate
    inputs = case.truth["inputs"]
    asked = json.dumps([[(x["dtype"], [value(dim, dims) for dim in x["shape"]]) for x in inputs] for dims in sizes])
    result = ROOT / f"verdicts-{hashlib.sha256(case.model.read_bytes() + asked.encode()).hexdigest()[:16]}.json"
    if not result.exists():
        python = oracle_python("ms20" if case.name.endswith("_ms20") else RUNTIMES[case.format])
        subprocess.run([python, RECIPES / "verdicts.py", case.model, result], input=asked, text=True, check=True)
    return json.loads(result.read_text())


def agrees(case):
    import score

    model = shapelens.load(case.model)
    analysis = model.symbolic(case.input_shapes(None))
    contract = {"ok": analysis.ok, "constraints": [str(each) for each in analysis.constraints]}

    def accepts(dims):
        return score.objection(contract, dims) is None

    sizes, faults, crashes = chosen_sizes(case, accepts), [], 0
    said = complaints(case, sizes)
    for dims, complaint in zip(sizes, said, strict=True):
        if CRASH.search(complaint or ""):
            crashes += 1
            continue
        verdicts = {
            "the contract": accepts(dims),
            "evaluate": analysis.evaluate(**dims).ok,
            "infer": model.infer(case.input_shapes(dims)).ok,
        }
        if wrong := [name for name, ok in verdicts.items() if ok != (complaint is None)]:
            faults.append(f"    {', '.join(wrong)} wrong at {dims}: {complaint or 'it runs'}")
    legal = said.count(None)
    counts = f"{legal} legal, {len(sizes) - legal - crashes} illegal, {len(faults)} wrong"
    print(f"{case.name:28} {counts}" + f", {crashes} crash the runtime" * bool(crashes), flush=True)
    for fault in faults[:4]:
        print(fault)
    return not faults


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", default=NETWORKS)
    parser.add_argument("--untied", action="store_true")
    options = parser.parse_args()
    record(options.cases)
    cases = corpus().find_cases(ROOT, options.cases)
    import score

    for case in cases if options.untied else ():
        score.untie(case)
    results = [agrees(case) for case in cases]
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
