"""Branches and loops, written as MindIR has them."""

from tests.graphs import function, model

SPLIT = ("t = MakeTuple x x", "y = Concat t 0")
double = function("double(x) -> y", *SPLIT)
keep = function("keep(k) -> k")


def branch(condition, if_true, if_false, result="out"):
    return (
        f"{result}.t = Partial {if_true}",
        f"{result}.f = Partial {if_false}",
        f"{result}.s = Switch {condition} {result}.t {result}.f",
        f"{result} = Call {result}.s",
    )


def is_long(tensor, limit, result):
    return (
        f"{result}.shape = Shape {tensor}",
        f"{result}.n = TupleGetItem {result}.shape 0",
        f"{result} = ScalarGt {result}.n {limit}",
    )


def from_data(tensor, result):
    return (f"{result}.max = Max {tensor}", f"{result} = Greater {result}.max {result}.max")


def loop(condition, step, *, start="a"):
    """`while condition(i, x): i, x = i + 1, step(x)`, where the lines give `go` and `next`."""
    return (
        function("main(a, b) -> out", f"out = Call head 0 {start} b"),
        function("head(i, v, w) -> r", *condition, *branch("go", "body i v w", "keep v", "r")),
        function("body(j, s, u) -> again", *step, "j1 = ScalarAdd j 1", "again = Call head j1 next u"),
        keep,
    )


COUNTED = ("size = Shape w", "limit = TupleGetItem size 0", "go = ScalarLt i limit")
GROW = ("parts = MakeTuple s u", "next = Concat parts 0")


def chain(count, if_true):
    """Each `if` holds the rest of the model in both of its branches, as MindIR writes it."""
    functions = [function(f"at{count}(x{count}) -> x{count}"), function("main(a, b) -> out", "out = Call at0 a")]
    for k in range(count):
        functions += [
            function(
                f"at{k}(x{k}) -> r{k}",
                *from_data(f"x{k}", f"c{k}"),
                *branch(f"c{k}", f"yes{k} x{k}", f"no{k} x{k}", f"r{k}"),
            ),
            function(f"yes{k}(y{k}) -> s{k}", *(line.format(k=k) for line in if_true), f"s{k} = Call at{k + 1} z{k}"),
            function(f"no{k}(n{k}) -> t{k}", f"t{k} = Call at{k + 1} n{k}"),
        ]
    return model("mindir", functions[1], functions[0], *functions[2:], a="n,3", b="1")
