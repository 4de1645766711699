"""Small models written by hand, and one operator applied to operands written as text."""

import importlib
import re

from shapelens.analysis import analyse
from shapelens.analysis.outcomes import rerun
from shapelens.ir.constants import data_of, lift
from shapelens.ir.graph import Declared, Function, Model, Node, Operator
from shapelens.ir.values import NEVER, Constant, Items, Repeated, Scalar, Tensor
from shapelens.request import Request, split_shape
from shapelens.symbolic import Expr, Origin, parse_dim, symbol
from shapelens.types import FLOAT32, INT64, dtype_named

NEWEST = {"mindir": 210, "onnx": 99, "lite": 0}


def table_of(format):
    return importlib.import_module(f"shapelens.formats.{format}.operators").TABLE


def dims(text):
    return tuple(parse_dim(size, symbol) for size in split_shape(text))


def tensor(text):
    """`"n,3"` is float32, `"int64[n,3]"` has that dtype, and `"int64[2]=n,-1"` has contents too."""
    found = re.fullmatch(r"(\w+)\[(.*?)\](?:=(.*))?", text)
    if not found:
        return Tensor(FLOAT32, dims(text))
    dtype, elements = dtype_named(found[1]), None
    if found[3] is not None:
        number = float if dtype.is_float else "true".__eq__ if dtype.is_bool else lambda each: parse_dim(each, symbol)
        elements = tuple(number(each.strip()) for each in found[3].split(",") if each)
    return Tensor(dtype, None if found[2] == "*" else dims(found[2]), elements)


def operand(written):
    """Text is a tensor; numbers, tuples, lists, None and dtypes are constants; `Constant("same")` is a string."""
    if isinstance(written, str):
        return tensor(written)
    if isinstance(written, tuple | list):
        return Items(tuple(map(operand, written)), isinstance(written, list))
    return lift(written)


def spell(value):
    """The reverse of `tensor`, without spaces after commas. A size that depends on the data is `?`."""

    def number(each):
        unknown = each is None or any(found.origin is Origin.DATA for found in getattr(each, "symbols", ()))
        return "?" if unknown else str(each).lower() if isinstance(each, bool) else str(each)

    if isinstance(value, Tensor):
        shape = "*" if value.dims is None else ",".join(map(number, value.dims))
        contents = [number(each) for each in value.elements or ()]
        known = any(each != "?" for each in contents)
        if value.dtype is FLOAT32 and value.dims and not known:
            return shape
        return f"{value.dtype.name if value.dtype else 'unknown'}[{shape}]" + (
            f"={','.join(contents)}" if known else ""
        )
    if isinstance(value, Items):
        return f"({'; '.join(map(spell, value.items))})"
    if isinstance(value, Repeated):
        return f"{number(value.length)} of {spell(value.element)}"
    if isinstance(value, Scalar | Constant):
        return number(value.value)
    return "never" if value is NEVER else type(value).__name__.lower()


def apply(format, op, *operands, outputs=1, version=None, **attributes):
    """The `Outcome` of one operator, which may be `domain:Name`."""
    domain, _, name = op.rpartition(":")
    operator = Operator(name, attributes, domain=domain, version=NEWEST[format] if version is None else version)
    node = Node("node", operator, (), tuple(f"y{index}" for index in range(outputs)))
    return rerun(model(format, Function("main", (), [node], ())), node, tuple(map(operand, operands)))


def result(format, op, *operands, **options):
    """The results as text, with `; ` between outputs; or `error: ...`, or `unknown: ...`."""
    outcome = apply(format, op, *operands, **options)
    if outcome.needs and outcome.needs[-1].condition is False:
        return f"error: {outcome.needs[-1].describe()}"
    return f"unknown: {outcome.gap.reason}" if outcome.gap else "; ".join(map(spell, outcome.results))


def needs(format, op, *operands, **options):
    """The open requirements as text."""
    return [str(need.condition) for need in apply(format, op, *operands, **options).needs]


def node(line, format="mindir", **attributes):
    """`"y, z = Op a b"`, where `_` is an omitted input."""
    outputs, _, rest = line.partition(" = ")
    op, *inputs = rest.split()
    operator = Operator(op, attributes, version=NEWEST[format])
    names = tuple(name.strip() for name in outputs.split(","))
    return Node(names[0], operator, tuple("" if name == "_" else name for name in inputs), names)


def constant(name, value):
    """Text is a tensor with contents."""
    if isinstance(value, str):
        made = tensor(value)
        value = data_of(made.dtype, made.dims, made.elements)
    return Node(name, Operator("Constant", {"value": value}), (), (name,))


def function(signature, *lines, format="mindir"):
    """`function("f(x, y) -> z", "z = Add x y")`. An input that is a whole number becomes a constant."""
    name, inputs, outputs = re.fullmatch(r"(\S+)\((.*)\) -> (.*)", signature).groups()
    nodes, numbers = [], {}
    for line in lines:
        made = node(line, format) if isinstance(line, str) else line
        for number in (each for each in made.inputs if re.fullmatch(r"-?\d+", each) and each not in numbers):
            numbers[number] = f"{name}.{number}"
            value = int(number) if format == "mindir" else data_of(INT64, (), (int(number),))
            nodes.append(constant(numbers[number], value))
        made.inputs = tuple(numbers.get(each, each) for each in made.inputs)
        nodes.append(made)
    return Function(name, tuple(re.findall(r"[^\s,]+", inputs)), nodes, tuple(re.findall(r"[^\s,]+", outputs)))


def model(format, main, *others, **inputs):
    """Each input is declared as `tensor` reads it."""
    declared = {}
    for name, text in inputs.items():
        made = tensor(text)
        shape = tuple(str(size) if isinstance(size, Expr) else size for size in made.shape)
        declared[name] = Declared(dtype=made.dtype, shape=shape)
    return Model(format, table_of(format), main, {each.name: each for each in (main, *others)}, declared=declared)


def analysed(made, shapes=None, **options):
    return analyse(made, Request.of(shapes, **options))
