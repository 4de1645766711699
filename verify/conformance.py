"""Scores the command against what the real runtimes did, and opens every public file."""

import json
import re
import subprocess
import sys

import shapelens
from benchmarks.common import SHAPELENS, SHARED, Targets, corpus, model_file

CONFORMANCE = SHARED / "conformance"
MODES = {"infer": (["infer"], 99.5), "symbolic": (["symbolic"], 98.5), "untied": (["symbolic", "--untied"], 98.5)}
MINDIR_NETWORKS = re.compile(r"mindir/(net_|large_|public-)")
CORE = ("mindir/net_unet", "mindir/net_bert", "mindir/large_llama")
REFUSED = {"add_encrypted": "encrypted", "encrypted_model": "encrypted", "lenet_train_0": "0.7.0"}


def scores(words):
    """Each case's exact share, and how many of its tensors, verdicts and calls are wrong."""
    command = [sys.executable, CONFORMANCE / "score.py", *words, "--tool", SHAPELENS]
    printed = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    rows = re.findall(
        r"(\S+) +\S+ of (\d+) exact, (\d+) unknown, (\d+) wrong, (\d+) wrong verdicts, (\d+) failed", printed
    )
    return {name: (100 - 100 * int(gaps) / int(count), sum(map(int, faults))) for name, count, gaps, *faults in rows}


def distinct_formulas(name):
    analysis = shapelens.load(model_file(name)).symbolic()
    dims = (getattr(value, "dims", None) or () for value in analysis.values.values())
    return len({size for shape in dims for size in shape if not isinstance(size, int)})


def main():
    targets = Targets()
    for mode, (words, least) in MODES.items():
        found = scores(words)
        targets.at_least(f"{mode}: cases scored", len(found), len(corpus().find_cases(CONFORMANCE, ["*/*"])))
        targets.at_most(f"{mode}: wrong tensors, wrong verdicts and failed calls", sum(f for _, f in found.values()), 0)
        for format in ("mindir", "lite", "onnx"):
            shares = [share for name, (share, _) in found.items() if name.startswith(format)]
            targets.at_least(f"{mode}: exact on {len(shares)} {format} models", sum(shares) / len(shares), least, "%")
        chosen = filter(MINDIR_NETWORKS.match, found) if mode == "infer" else CORE
        targets.at_least(f"{mode}: the worst of the main MindIR networks", min(found[n][0] for n in chosen), 100, "%")
        perfect = [name for name, score in found.items() if re.match("onnx/(?!llm_)", name) and score == (100, 0)]
        targets.at_least(f"{mode}: perfect ONNX models, of the peers' 35", len(perfect), 32)
    for small, large in (("mindir/net_bert", "mindir/large_bert_48"), ("mindir/net_llama", "mindir/large_llama")):
        targets.at_most(f"distinct untied formulas in {large}", distinct_formulas(large), distinct_formulas(small))

    surprises = 0
    for file in sorted(each for each in (CONFORMANCE / "files").iterdir() if each.suffix != ".md"):
        path = corpus().unpack(file) if file.suffix == ".xz" else file
        done = subprocess.run([SHAPELENS, "symbolic", path, "--json"], capture_output=True, text=True, check=False)
        reason = REFUSED.get(file.name.partition(".")[0])
        if not (
            done.returncode == 2 and reason in done.stderr if reason else json.loads(done.stdout or "{}").get("ok")
        ):
            surprises += 1
            print(f"{file.name}: exit {done.returncode} {done.stderr}")
    targets.at_most("public files that do not open or get refused as they should", surprises, 0)
    targets.exit()


if __name__ == "__main__":
    main()
