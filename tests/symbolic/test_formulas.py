import copy
import gc
import pickle
import subprocess
import sys
import weakref

import pytest
import sympy

from shapelens.symbolic import (
    ParseError,
    TooComplex,
    arithmetic,
    bounds,
    broadcast,
    broadcastable,
    ceil_div,
    congruence,
    evaluate,
    parse_condition,
    parse_dim,
    scale,
    symbol,
    trunc_div,
)

a, b, c = map(symbol, "abc")


@pytest.mark.parametrize(
    ("written", "simplified"),
    [
        ("(((((h - 1)//2 + 1 - 1)//2 + 1 + 1)//2 + 1)//2 + 1)//2", "(h + 31)//32"),
        ("(h + 2 - 3)//1 + 1", "h"),
        ("(h - 3)//2 + 1", "(h - 1)//2"),
        ("seq + past", "past + seq"),
        ("(b*s*64)//(b*s)", "64"),
        ("(b*(p + s)*64)//(b*(p + s))", "64"),
        ("(b*(p + s)*h)//(4*(p + s))", "b*h//4"),
        ("(b*s + b)//b", "s + 1"),
        ("(a*a - b*b)//(a + b)", "a - b"),
        ("(2*h + 1)//4", "h//2"),
        ("h + (7 - h % 7) % 7", "7*((h + 6)//7)"),
        ("h - 8*(h//8)", "h % 8"),
        ("8*(h//8) + h % 8", "h"),
        ("(h % 8) % 4", "h % 4"),
        ("(6*h + 1) % 3", "1"),
        ("b*p + b*s", "b*(p + s)"),
        ("min(s, 64, s + 1, 100)", "min(s, 64)"),
        ("max(min(s, 64) - min(s, 32), 0)", "min(s, 64) - min(s, 32)"),
        ("max(max(max(h//2, 1)//2, 1)//2, 1)", "max(h//8, 1)"),
        ("(h + 1 + (h + 1) % 2)//2", "h//2 + 1"),
        ("m + 1 if m % 2 == 1 else m", "2*((m + 1)//2)"),
        ("16*(h*w - 3*h - 3*w + 9)", "16*(h - 3)*(w - 3)"),
        ("(h + 1)*(w + 1) + (a + 2)*(b + 2) + 1", "(a + 2)*(b + 2) + (h + 1)*(w + 1) + 1"),
        ("max(x - 3, 0) + min(x, 3)", "x"),
        ("floor(h/2 - 1/2) + 1", "(h + 1)//2"),
        ("4*h/2", "2*h"),
        ("a if a > b else b", "max(a, b)"),
        ("b if a == b else a", "a"),
        ("0 if a == 0 else 2*a", "2*a"),
        ("2 if a == 1 and b == 2 else a*b", "a*b"),
        ("3 if a == 1 and b == 2 else a*b", "3 if a == 1 and b == 2 else a*b"),
        ("1 if a != b else 2", "2 if a == b else 1"),
        ("abs(b - a)", "abs(a - b)"),
        ("broadcast(b, 1, broadcast(a, b), a)", "broadcast(a, b)"),
        ("broadcast(a, b + 2)", "b + 2"),
        ("broadcast(a, min(a, 512), b)", "broadcast(a, b)"),
        ("broadcast(a, min(a, b))", "broadcast(a, min(a, b))"),
        ("scale(h, 0.5)", "h//2"),
        ("scale(h, 1.5)", "3*h//2"),
        ("scale(h, 1.05)", "scale(h, 1.05)"),
    ],
)
def test_sizes_read_as_a_person_would_write_them(written, simplified):
    formula = parse_dim(written, symbol)
    assert str(formula) == simplified
    assert parse_dim(simplified, symbol) == formula


@pytest.mark.parametrize(
    ("written", "simplified"),
    [
        ("min(s, 64) <= s", "True"),
        ("h//2 <= h", "True"),
        ("2*((h + 1)//2) >= h", "True"),
        ("h % w < w", "True"),
        ("2*h == 2*w + 1", "False"),
        ("8*(h//8) == h", "h % 8 == 0"),
        ("(h + 3) % 8 == 0", "h % 8 == 5"),
        ("h//8 >= 1 and h >= 2", "h >= 8"),
        ("h >= 5 or h <= 4", "True"),
        ("h >= 5 and h == 4", "False"),
        ("min(s, 64) == s", "s <= 64"),
        ("b*s > 0", "b >= 1 and s >= 1"),
        ("(b + 1)*s >= s", "True"),
        ("(h - 3)*(w - 3) == 25", "(h - 3)*(w - 3) == 25"),
        ("broadcast(a, b) == a", "a == b or b == 1"),
        ("broadcast(a, b) <= 64", "a <= 64 and b <= 64"),
        ("not a >= b", "b > a"),
        ("(3 if a > 9 else 4) == 3", "a >= 10"),
    ],
)
def test_comparisons_are_decided_or_made_canonical(written, simplified):
    assert str(parse_condition(written, symbol)) == simplified


def test_polynomials_agree_with_sympy():
    text = "(a + 2*b - 3)**3*(a - c) - (b + c)**2"
    assert sympy.expand(sympy.sympify(str(parse_dim(text, symbol))) - sympy.sympify(text)) == 0


def test_facts_follow_from_the_symbols():
    h = symbol("h", low=10, high=100, divisor=8)
    assert (bounds(h // 4 + 1), congruence(h // 4 + 1)) == ((5, 25), (2, 1))
    assert 8 * (h // 8) is h


def test_scale_rounds_as_float32_does():
    assert [evaluate(scale(a, 1.05), {"a": size}) for size in (40, 60)] == [42, 62]


def test_rounding_up_and_towards_zero():
    v = symbol("v", low=None)
    for value, divisor in ((-7, 2), (7, -2), (7, 2), (-7, -2), (6, 3)):
        values = {"v": value, "w": divisor}
        for by in (divisor, symbol("w", low=None)):
            assert evaluate(trunc_div(v, by), values) == trunc_div(value, divisor) == int(value / divisor)
            assert evaluate(ceil_div(v, by), values) == -(-value // divisor)


def test_a_member_of_a_broadcast_is_not_checked_again():
    assert broadcastable(broadcast(a, b), a) is True
    assert str(broadcastable(a, b)) == "a == b or a == 1 or b == 1"


def test_formulas_have_no_truth_value_or_order():
    for misuse in (lambda: bool(a), lambda: a < b, lambda: not parse_condition("a > 1", symbol)):
        with pytest.raises(TypeError):
            misuse()


def test_a_copy_is_the_same_formula():
    formula = parse_dim("min(a, b//2) + 1 if a % 3 == 1 or b > 7 else scale(a*b, 0.7)", symbol)
    assert copy.deepcopy(formula) is pickle.loads(pickle.dumps(formula)) is formula


def test_growth_is_refused_quickly():
    for step in (lambda x: (x * x + b) // c, lambda x: 3 * x // 2 + 1, lambda x: x * (1 << 60)):
        with pytest.raises(TooComplex):
            formula = a
            for _ in range(200):
                formula = step(formula)


def test_unused_formulas_are_freed():
    alive = weakref.ref(symbol("once") * 3 + 1)
    for operation in (arithmetic.add, arithmetic.multiply):
        operation.cache_clear()
    gc.collect()
    assert alive() is None


def test_text_does_not_depend_on_the_hash_seed():
    code = (
        "from shapelens.symbolic import *; print(parse_condition('min(z,y,x)*q+w*b>max(c,a) or k==j or i==1', symbol))"
    )
    runs = (subprocess.check_output([sys.executable, "-c", code], env={"PYTHONHASHSEED": seed}) for seed in "12")
    assert len(set(runs)) == 1


@pytest.mark.parametrize(
    ("untidy", "clean"),
    [
        ("  h<=1024\n", "h <= 1024"),
        ("h \u2264 1024", "h <= 1024"),
        ("h = 2w", "h == 2*w"),
        ("h\u00d7w <= 2^20", "h*w <= 1048576"),
        ("8 <= h <= 64", "h >= 8 and h <= 64"),
        ("h mod 8 = 0 && w != 08", "h % 8 == 0 and w != 8"),
        ("h > 1, w > 1", "h > 1 and w > 1"),
        ("\uff48\u00a0>= 1e3", "h >= 1000"),
        ("floor(h/2) + ceiling(w/2) == Max(h, 3)", "h//2 + (w + 1)//2 == max(h, 3)"),
        ("\u9ad8\u5ea6>3", "\u9ad8\u5ea6 >= 4"),
    ],
)
def test_untidy_text_reads_as_clean_text(untidy, clean):
    assert parse_condition(untidy, symbol) is parse_condition(clean, symbol)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "write it as"),
        ("h +", "write it as"),
        ("h.real", "not a whole number"),
        ("1.5*h", "not a whole number"),
        ("h > 1", "not a whole number"),
        ("print(1)", "the functions are"),
        ("h // 0", "divides by zero"),
        ("9**9**9", "too large"),
        ("h/2", "write `//`"),
        ("h**-1", "exponent"),
        pytest.param("-" * 5000 + "h", "too large", id="deep"),
    ],
)
def test_bad_text_names_its_cause(text, reason):
    with pytest.raises(ParseError, match=reason):
        parse_dim(text, symbol)
