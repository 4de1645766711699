"""Random nests of branches and loops: whatever the analysis states must hold for every run of the program."""

import itertools
import random

import pytest

from shapelens.symbolic import Expr, Origin, bounds, congruence, substitute
from tests.graphs import analysed, constant, function, model

MAX_STEPS = 60


def random_block(rng, depth):
    def statement():
        kind = rng.choice(["grow", "halve", "swap", "add", "reset"] + ["if", "while"] * 2 * (depth > 0))
        if kind == "if":
            return kind, rng.choice(["data", "longer"]), random_block(rng, depth - 1), random_block(rng, depth - 1)
        if kind == "while":
            return kind, rng.choice(["data", "twice", "n times", "longer"]), random_block(rng, depth - 1)
        return (kind,)

    return [statement() for _ in range(rng.randint(1, 2))]


class Stop(Exception):
    pass


def execute(block, a, b, n, rng, steps):
    """The sizes at the end. Raises Stop("fails"), or Stop("endless") for a run that is cut short."""

    def holds(test, trip=0):
        return {"data": rng.random() < 0.6, "longer": a > b + 1, "twice": trip < 2, "n times": trip < n}[test]

    for kind, *parts in block:
        if next(steps) > MAX_STEPS:
            raise Stop("endless")
        if kind == "if":
            a, b = execute(parts[1] if holds(parts[0]) else parts[2], a, b, n, rng, steps)
        elif kind == "while":
            trip = 0
            while holds(parts[0], trip):
                a, b = execute(parts[1], a, b, n, rng, steps)
                trip += 1
        elif kind == "add" and a != b and 1 not in (a, b):
            raise Stop("fails")
        else:
            a, b = {"grow": (a + b, b), "halve": ((a + 1) // 2, b), "swap": (b, a), "reset": (n, b)}.get(kind) or (
                b if a == 1 else a,
                b,
            )
    return a, b


class Compiler:
    """Writes the rest of the program into each branch, as MindSpore does, or calls and returns."""

    def __init__(self, rng):
        self.rng, self.functions, self.numbers = rng, [], itertools.count()

    def emit(self, lines, text):
        name = f"v{next(self.numbers)}"
        lines.append(f"{name} = {text}")
        return name

    def define(self, count, write, name=None):
        name, inputs, lines = name or f"f{next(self.numbers)}", [f"p{next(self.numbers)}" for _ in range(count)], []
        result = write(lines, *inputs)
        self.functions.append(function(f"{name}({', '.join(inputs)}) -> {result}", *lines))
        return name

    def size(self, lines, tensor):
        return self.emit(lines, f"TupleGetItem {self.emit(lines, f'Shape {tensor}')} 0")

    def choose(self, lines, test, state, if_true, if_false):
        if test == "data":
            most = self.emit(lines, f"Max {state[0]}")
            condition = f"Greater {most} {most}"
        elif test == "longer":
            condition = (
                f"ScalarGt {self.size(lines, state[0])} {self.emit(lines, f'ScalarAdd {self.size(lines, state[1])} 1')}"
            )
        else:
            condition = f"ScalarLt {state[-1]} {2 if test == 'twice' else self.size(lines, 'x')}"
        arms = [
            self.emit(lines, f"Partial {self.define(len(state), each)} {' '.join(state)}")
            for each in (if_true, if_false)
        ]
        return self.emit(lines, f"Call {self.emit(lines, f'Switch {self.emit(lines, condition)} {arms[0]} {arms[1]}')}")

    def pack(self, lines, a, b, *_):
        return self.emit(lines, f"MakeTuple {a} {b}")

    def block(self, block, then):
        """A writer of the block on the state (a, b, *counters), followed by what `then` writes."""
        if not block:
            return then
        (kind, *parts), rest = block[0], self.block(block[1:], then)

        def write(lines, a, b, *counters):
            state = (a, b, *counters)
            if not parts:
                text = {
                    "grow": f"Concat {self.pack(lines, a, b)} 0",
                    "halve": f"StridedSlice {a} zero far two",
                    "add": f"Add {a} {b}",
                }
                pair = (self.emit(lines, text[kind]), b) if kind in text else (b, a) if kind == "swap" else ("x", b)
                return rest(lines, *pair, *counters)
            returning = self.rng.random() < 0.4
            after = self.define(len(state), self.pack if returning else rest)

            def leave(lines, *values):
                return self.emit(lines, f"Call {after} {' '.join(values[: len(state)])}")

            if kind == "if":
                result = self.choose(lines, parts[0], state, self.block(parts[1], leave), self.block(parts[2], leave))
            else:
                head = f"head{next(self.numbers)}"

                def again(lines, *values):
                    return self.emit(
                        lines, f"Call {head} {' '.join(values[:-1])} {self.emit(lines, f'ScalarAdd {values[-1]} 1')}"
                    )

                body = self.block(parts[1], again)
                self.define(
                    len(state) + 1, lambda lines, *values: self.choose(lines, parts[0], values, body, leave), head
                )
                result = self.emit(lines, f"Call {head} {' '.join(state)} 0")
            if not returning:
                return result
            return rest(lines, *(self.emit(lines, f"TupleGetItem {result} {at}") for at in (0, 1)), *counters)

        return write

    def model(self, block):
        lines = [constant("zero", (0,)), constant("far", (2**63 - 1,)), constant("two", (2,))]
        result = self.block(block, self.pack)(lines, "x", "y")
        return model("mindir", function(f"main(x, y) -> {result}", *lines), *self.functions, x="n", y="m")


def covers(formula, sizes, actual):
    if isinstance(formula, Expr):
        formula = substitute(
            formula, {each: sizes[each.name] for each in formula.symbols if each.origin is Origin.INPUT}
        )
    (low, high), (divisor, remainder) = bounds(formula), congruence(formula)
    in_step = actual == remainder if divisor == 0 else actual % divisor == remainder
    return in_step and (low is None or low <= actual) and (high is None or actual <= high)


def check(seed):
    rng = random.Random(seed)
    block = random_block(rng, 2)
    made = Compiler(rng).model(block)
    symbolic = analysed(made)
    for n, m in ((1, 1), (3, 1), (2, 2), (7, 2), (2, 5)):
        concrete, sizes = analysed(made, dims={"n": n, "m": m}), {"n": n, "m": m}
        for _ in range(6):
            try:
                ran = execute(block, n, m, n, rng, itertools.count())
            except Stop as stop:
                assert "data" in str(block) or stop.args == ("endless",) or not concrete.ok, (block, sizes)
                continue
            assert concrete.ok and symbolic.evaluate(**sizes).ok, (block, sizes)
            for analysis in (concrete, symbolic):
                (result,) = analysis.outputs.values()
                for tensor, actual in zip(result.items, ran, strict=True):
                    assert covers(tensor.shape[0], sizes, actual), (block, sizes, tensor.shape, actual)


@pytest.mark.parametrize("seed", [*range(30), 536])
def test_every_run_agrees_with_the_analysis(seed):
    check(seed)
