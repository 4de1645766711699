"""Random formulas as text, and their values by plain Python integers."""

import struct

from shapelens.symbolic import symbol

SYMBOLS = {
    "a": symbol("a"),
    "b": symbol("b"),
    "c": symbol("c", low=1, high=40),
    "e": symbol("e", divisor=4),
    "o": symbol("o", divisor=6, remainder=1),
    "v": symbol("v", low=None),
}


def random_values(rng):
    def size():
        return rng.choice((rng.randrange(3), rng.randrange(12), rng.randrange(200)))

    return {"a": size(), "b": size(), "c": size() % 40 + 1, "e": 4 * size(), "o": 6 * size() + 1, "v": size() - size()}


def random_dim(rng, depth, names):
    if depth <= 0 or rng.random() < 0.1:
        return rng.choice(names) if rng.random() < 0.75 else f"({rng.choice((-3, -1, 0, 1, 1, 2, 3, 4, 7, 8, 64))})"
    x, y = random_dim(rng, depth - 1, names), random_dim(rng, depth - rng.randint(1, 3), names)
    k = rng.choice((2, 2, 3, 4, 4, 6, 8, -2))
    forms = (
        *(f"{x} + {y}", f"{x} - {y}", f"{x} + {k}", f"{x} * {k}", f"{x} * {y}", f"{x} // {k}", f"{x} // {k}"),
        *(f"{x} % {k}", f"{x} // {y}", f"{x} % {y}", f"({x} * {y}) // ({k} * {y})", f"{x} - {k} * ({x} // {k})"),
        *(
            f"min({x}, {y})",
            f"max({x}, {y})",
            f"abs({x})",
            f"broadcast({x}, {y})",
            f"scale({x}, {abs(k) / 5})",
            None,
            None,
        ),
    )
    return f"({rng.choice(forms) or f'{x} if {random_condition(rng, depth - 2, names)} else {y}'})"


def random_condition(rng, depth, names):
    if depth > 0 and rng.random() < 0.4:
        x, y = random_condition(rng, depth - 1, names), random_condition(rng, depth - 1, names)
        return rng.choice((f"({x} and {y})", f"({x} or {y})", f"(not {x})"))
    sign = rng.choice(("==", "==", "!=", "<", "<=", ">", ">="))
    return f"({random_dim(rng, depth, names)} {sign} {random_dim(rng, depth - 1, names)})"


def _float32(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def _broadcast(*sizes):
    if len(set(sizes) - {1}) > 1:
        raise ZeroDivisionError("sizes that do not broadcast have no value")
    return next((size for size in sizes if size != 1), 1)


_FUNCTIONS = {"broadcast": _broadcast, "scale": lambda n, factor: int(_float32(_float32(n) * _float32(factor)))}


def plain_value(code, values):
    """None where the formula is undefined."""
    try:
        return eval(code, _FUNCTIONS, values)
    except ZeroDivisionError:
        return None
