"""What the recipe files share. They run in the oracles' interpreters, the oldest of which is Python 3.7.

Each is called as `FILE FOLDER NAME...`, and writes FOLDER/NAME in the form of a conformance case. With no NAME it
records every recipe that FOLDER lacks. A recipe only lists sizes: the runtime says which of them are legal.
"""

import sys
from fnmatch import fnmatch
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parents[3] / "shared/oracles"))


def sizes(names, *rows):
    """sizes("h w", (8, 9), (4, 5)) is [{"h": 8, "w": 9}, {"h": 4, "w": 5}]."""
    return [{name: row[place] for place, name in enumerate(names.split())} for row in rows]


def images(*rows):
    return sizes("batch h w", *rows)


def tokens(*rows):
    return sizes("batch seq", *rows)


def record_all(recipes, record):
    """Calls record(folder, recipe) for each recipe that the command line asks for, and exits."""
    root, patterns = Path(sys.argv[1]), sys.argv[2:]
    failed = False
    for name, recipe in recipes.items():
        if any(fnmatch(name, each) for each in patterns) if patterns else not (root / name).exists():
            try:
                record(root / name, recipe)
            except Exception as error:
                print(f"{name} was not recorded: {str(error)[:400]}", flush=True)
                failed = True
    sys.exit(failed)
