"""Checks the MindIR rules against real MindSpore, at random shapes and arguments.

    python -m verify.mindspore_differential [FILE...] [--python PATH] [--only REGEX] [--trials N] [-v]

Each recipe (see trials.py) is exported and run. A primitive counts as checked when its results agree with its kernel's
or, failing a CPU kernel, with what the compiler infers, and no trial of it is at fault. MindSpore's answers are
cached, so a second run costs only the analyses.
"""

import argparse
import os
import re
import sys

from benchmarks.common import oracle_python
from verify.mindspore_differential.session import Tally, check
from verify.mindspore_differential.trials import recipes_named

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("files", nargs="*", default=["*"], help="patterns for the names in recipes/, without .txt")
parser.add_argument("--python", default=os.environ.get("MINDSPORE_PYTHON"), help="a Python that has MindSpore")
parser.add_argument("--only", default="", help="only the recipes that match")
parser.add_argument("--trials", type=int, default=2, help="for each recipe")
parser.add_argument("--disturb", action="store_true", help="run at changed sizes, to compare what each refuses")
parser.add_argument("-v", "--verbose", action="store_true", help="also show gaps, and what MindSpore refused")
options = parser.parse_args()

recipes = [recipe for recipe in recipes_named(*options.files) if re.search(options.only, recipe)]
tally = Tally()
python = options.python or oracle_python("ms")
check(tally, python, recipes, options.trials, disturb=options.disturb, verbose=options.verbose)
print(tally)
sys.exit(1 if tally.wrong or not tally.checked else 0)
