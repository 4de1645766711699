"""Turns recipes into trials: small networks with every random choice made.

A file in recipes/ holds Python expressions, one to a line or parted by `;`. A line of the form
`Abs Neg => P.$()(f32(n, m))` stands for one expression for each name. Before an expression, `~` exports it with
dynamic sizes, and `!` only compiles it. Lines that begin with `#` are comments.

    P.Name(...)                       any primitive, public or not; also ops, nn, mint, ms and np
    f32(n, 3), i64(m, high=4), ...    an input; also f16 bf16 f64 c64 c128 i8 i16 i32 u8 bools, with low= and high=
    X(np.eye(n), "float32")           an input with these contents
    F([1.5]), I(2), L([n, 2]), B(True), C(n, 3), W(n, 3)
                                      float32, int32, int64 and bool constants, a constant of ones, and a weight
    R(1, 4), flag(), pick(a, b)       a random number (both ends included), truth value and choice
    one lower-case letter             a random size (see SIZES), the same throughout the expression

Floats lie between 0.1 and 0.9, and integers are 0 or 1, unless `low` and `high` (which is left out) say otherwise.
"""

from __future__ import annotations

import ast
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

RECIPES = Path(__file__).parent / "recipes"
SIZES = {"n": (1, 3), "dhwt": (6, 12), "k": (2, 3), "s": (1, 3), "r": (1, 2), "p": (0, 1), "abcefgijlmoquvxyz": (2, 5)}
INPUTS = frozenset(["f16", "bf16", "f32", "f64", "c64", "c128", "i8", "i16", "i32", "i64", "u8", "bools", "X"])
_MADE_BEFOREHAND = re.compile(r"[FILBCW]|(P|ops|nn|mint\.nn)\.[A-Z]\w*(\(.*\)\.add_prim_attr)?")


class Trial(NamedTuple):
    recipe: str
    inputs: list[str]
    """The source of each array, which the body reads as `x0`, `x1` and so on."""
    members: list[str]
    """The source of each primitive, layer and constant, which the body reads as `self.m0` and so on."""
    body: str
    dynamic: bool
    runs: bool

    def __str__(self) -> str:
        text = re.sub(r"\bx(\d+)\b", lambda found: self.inputs[int(found[1])], self.body)
        return re.sub(r"self\.m(\d+)", lambda found: self.members[int(found[1])], text)


def recipes_named(*patterns: str) -> Iterator[str]:
    files = sorted({path for pattern in patterns for path in RECIPES.glob(f"{pattern}.txt")})
    for line in (line for path in files for line in path.read_text().splitlines()):
        if line.strip() and not line.startswith("#"):
            names, _, expressions = line.rpartition("=>")
            for name in names.split() or [""]:
                yield from (each.strip() for each in expressions.replace("$", name).split(";"))


class _Chooser(ast.NodeTransformer):
    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.sizes = {letter: chance.randint(*span) for letters, span in SIZES.items() for letter in letters}

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(self.sizes[node.id]) if node.id in self.sizes else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        match ast.unparse(node.func):
            case "R":
                return ast.Constant(self.chance.randint(*(eval(ast.unparse(end)) for end in node.args)))
            case "flag":
                return ast.Constant(self.chance.random() < 0.5)
            case "pick":
                return self.chance.choice(node.args)
        return node


class _Hoister(ast.NodeTransformer):
    def __init__(self) -> None:
        self.inputs: list[str] = []
        self.members: list[str] = []

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = ast.unparse(node.func)
        if name in INPUTS:
            self.inputs.append(ast.unparse(node))
            return ast.Name(f"x{len(self.inputs) - 1}")
        if _MADE_BEFOREHAND.fullmatch(name):
            self.members.append(ast.unparse(node))
            return ast.Name(f"self.m{len(self.members) - 1}")
        return self.generic_visit(node)


def trial_of(recipe: str, seed: int) -> Trial:
    source = recipe.lstrip("~! ")
    marks = recipe.removesuffix(source)
    chosen = _Chooser(random.Random(f"{seed} {source}")).visit(ast.parse(source, mode="eval"))
    hoister = _Hoister()
    body = ast.unparse(hoister.visit(chosen))
    return Trial(recipe, hoister.inputs, hoister.members, body, dynamic="~" in marks, runs="!" not in marks)
