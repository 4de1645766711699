"""Checks the MindIR rules against real MindSpore, at random shapes and arguments.

    python -m verify.mindspore_differential [FILE...] --python MINDSPORE_PYTHON [--only REGEX] [--trials N] [-v]

Each recipe (see trials.py) is exported and run. A primitive counts as checked when its results agree with its kernel's
or, failing a CPU kernel, with what the compiler infers, and no trial of it is at fault. MindSpore's answers are
cached, so a second run costs only the analyses.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from verify.mindspore_differential.comparison import Verdict, compare
from verify.mindspore_differential.trials import RECIPES, Trial, recipes_in, trial_of

RUNNER = Path(__file__).with_name("runner.py")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", default=["*"], help="patterns for the names in recipes/, without .txt")
    parser.add_argument("--python", default=os.environ.get("MINDSPORE_PYTHON"), help="a Python that has MindSpore")
    parser.add_argument("--only", default="", help="only the recipes that match")
    parser.add_argument("--trials", type=int, default=2, help="for each recipe")
    parser.add_argument("--disturb", action="store_true", help="run at changed sizes, to compare what each refuses")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache" / "shapelens-differential")
    parser.add_argument("--record", type=Path, help="write the checked primitives to this file, as JSON")
    parser.add_argument("-v", "--verbose", action="store_true", help="also show gaps, and what MindSpore refused")
    options = parser.parse_args()
    if not options.python:
        parser.error("name a Python that has MindSpore, with --python or MINDSPORE_PYTHON")
    return options


def prepare(trial: Trial, seed: int, options: argparse.Namespace) -> Path:
    text = json.dumps(trial._asdict() | {"disturbed": options.disturb, "recipe": None})
    key = f"{options.python} {text} {seed if options.disturb else ''}"
    folder = options.cache / f"trial_{hashlib.sha256(key.encode()).hexdigest()[:20]}"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "trial.json").write_text(text)
    return folder


def ask_mindspore(python: str, folders: list[Path]) -> None:
    if folders := [folder for folder in dict.fromkeys(folders) if not (folder / "result.json").exists()]:
        with tempfile.NamedTemporaryFile("w") as listing:
            print(*folders, sep="\n", file=listing, flush=True)
            environment = os.environ | {"OMP_NUM_THREADS": "1", "GLOG_v": "3", "PYTHONDONTWRITEBYTECODE": "1"}
            ended = subprocess.run([python, RUNNER, listing.name], env=environment, capture_output=True)
        if ended.returncode:
            sys.exit(f"MindSpore did not start:\n{ended.stderr.decode(errors='replace')[-2000:]}")


def report(verdicts: list[tuple[Trial, Verdict]], verbose: bool) -> None:
    """One line for the recipe's worst trial."""
    notes = [("WRONG", trial, fault) for trial, verdict in verdicts for fault in verdict.faults]
    if verbose:
        notes += [("gap", trial, gap) for trial, verdict in verdicts for gap in verdict.gaps]
        if all(verdict.skipped for _, verdict in verdicts):
            notes.append(("skipped", verdicts[0][0], verdicts[0][1].skipped))
    for kind, trial, note in notes[:1]:
        print(f"{kind} {trial}\n    {note}")


def main() -> int:
    options = parse_options()
    files = sorted({path for pattern in options.files for path in RECIPES.glob(f"{pattern}.txt")})
    recipes = [recipe for path in files for recipe in recipes_in(path) if re.search(options.only, recipe)]
    trials = {recipe: [trial_of(recipe, seed) for seed in range(options.trials)] for recipe in recipes}
    folders = {recipe: [prepare(each, at, options) for at, each in enumerate(made)] for recipe, made in trials.items()}
    ask_mindspore(options.python, [folder for made in folders.values() for folder in made])
    checked: dict[str, str] = {}
    faulty: set[str] = set()
    wrong = skipped = 0
    for recipe, made in trials.items():
        verdicts = [compare(folder, disturbed=options.disturb) for folder in folders[recipe]]
        report(list(zip(made, verdicts, strict=True)), options.verbose)
        wrong += any(verdict.faults for verdict in verdicts)
        skipped += all(verdict.skipped for verdict in verdicts)
        for verdict in verdicts:
            faulty |= verdict.last if verdict.faults else set()
            checked = dict.fromkeys(verdict.by_compiler, "compiler") | checked
            checked |= dict.fromkeys(verdict.by_kernel, "kernel")
    checked = {name: how for name, how in sorted(checked.items()) if name not in faulty}
    by_kernel = list(checked.values()).count("kernel")
    print(f"{len(trials)} recipes: {wrong} wrong, {skipped} that MindSpore would not export")
    print(f"{len(checked)} primitives checked, {by_kernel} against kernels and the rest against the compiler")
    if options.record:
        options.record.write_text(json.dumps(checked, indent=0) + "\n")
    return 1 if wrong or not checked else 0


if __name__ == "__main__":
    sys.exit(main())
