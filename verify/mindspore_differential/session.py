"""Puts recipes to one release of MindSpore, and sums up the comparisons."""

from __future__ import annotations

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from verify.mindspore_differential.comparison import Verdict, compare
from verify.mindspore_differential.trials import Trial, trial_of

RUNNER = Path(__file__).with_name("runner.py")
CACHE = Path.home() / ".cache" / "shapelens-differential"


@dataclass
class Tally:
    recipes: int = 0
    wrong: int = 0
    skipped: int = 0
    by_kernel: set[str] = field(default_factory=set)
    by_compiler: set[str] = field(default_factory=set)
    at_fault: set[str] = field(default_factory=set)

    @property
    def checked(self) -> set[str]:
        return (self.by_kernel | self.by_compiler) - self.at_fault

    def add(self, verdicts: Sequence[Verdict]) -> None:
        self.recipes += 1
        self.wrong += any(verdict.faults for verdict in verdicts)
        self.skipped += all(verdict.skipped for verdict in verdicts)
        for verdict in verdicts:
            self.by_kernel |= verdict.by_kernel
            self.by_compiler |= verdict.by_compiler
            self.at_fault |= verdict.last if verdict.faults else set()

    def __str__(self) -> str:
        return (
            f"{self.recipes} recipes: {self.wrong} wrong, {self.skipped} that MindSpore would not export\n"
            f"{len(self.checked)} primitives checked, {len(self.checked & self.by_kernel)} against kernels "
            "and the rest against the compiler"
        )


def prepare(trial: Trial, seed: int, python: str, disturb: bool) -> Path:
    text = json.dumps(trial._asdict() | {"disturbed": disturb, "recipe": None})
    key = f"{python} {text} {seed if disturb else ''}"
    folder = CACHE / f"trial_{hashlib.sha256(key.encode()).hexdigest()[:20]}"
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


def check(
    tally: Tally, python: str, recipes: Sequence[str], trials: int, *, disturb: bool = False, verbose: bool = False
) -> None:
    made = [[trial_of(recipe, seed) for seed in range(trials)] for recipe in recipes]
    folders = [[prepare(trial, seed, python, disturb) for seed, trial in enumerate(each)] for each in made]
    ask_mindspore(python, [folder for each in folders for folder in each])
    for its_trials, its_folders in zip(made, folders, strict=True):
        verdicts = [compare(folder, disturbed=disturb) for folder in its_folders]
        report(list(zip(its_trials, verdicts, strict=True)), verbose)
        tally.add(verdicts)
