"""Seeded models of any size in every format: a transformer, and graphs in which little repeats."""

import math
import random

from shapelens import formats
from shapelens.ir.data import TensorData, Weight
from shapelens.ir.graph import Declared, Function, Model, Node, Operator
from shapelens.types import FLOAT32
from tests.formats.lite import files as lite
from tests.graphs import NEWEST, table_of

SUFFIXES = {"mindir": ".mindir", "lite": ".ms", "onnx": ".onnx"}
SIZES = {"batch": 2, "seq": 12}
LITE_NAMES = {"Add": "AddFusion", "Mul": "MulFusion", "Sub": "SubFusion", "MatMul": "MatMulFusion"}
UNARY = ("Abs", "Neg", "Sin", "Cos", "Floor", "Sqrt", "Erf")


class Graph:
    """Steps of (operator, inputs, output, scope, setting). A setting is an axis or an order of axes."""

    def __init__(self):
        self.inputs, self.weights, self.steps, self.scope = {}, {}, [], ""

    def input(self, width):
        self.inputs[name := f"x{len(self.inputs)}"] = width
        return name

    def weight(self, *shape):
        self.weights[name := f"w{len(self.weights)}"] = shape
        return name

    def add(self, op, *inputs, setting=None):
        self.steps.append((op, inputs, name := f"t{len(self.steps)}", self.scope, setting))
        return name

    def save(self, format, stem):
        read = {name for _, inputs, *_ in self.steps for name in inputs}
        outputs = tuple(name for _, _, name, *_ in self.steps if name not in read)
        path = stem.with_name(stem.name + SUFFIXES[format])
        (_save_lite if format == "lite" else _save_from_ir)(self, format, outputs, path)
        return path


def transformer(nodes, edited=False, width=32):
    """Equal layers, each with weights of its own."""
    graph = Graph()
    add, x = graph.add, graph.input(width)

    def dense(source, rows=width, columns=width):
        return add("Add", add("MatMul", source, graph.weight(rows, columns)), graph.weight(columns))

    def scaled(source):
        return add("Mul", add("Mul", source, add("Sqrt", add("Abs", source))), graph.weight(width))

    for layer in range(max(nodes // 30, 1)):
        graph.scope, normal = f"layers.{layer}/attention", scaled(x)
        keys = add("Transpose", dense(normal), setting=(0, 2, 1))
        scores = add("Softmax", add("MatMul", dense(normal), keys), setting=-1)
        x = add("Add", x, dense(add("MatMul", scores, dense(normal))))
        graph.scope = f"layers.{layer}/mlp"
        hidden = dense(scaled(x), columns=2 * width)
        gate = add("Sin" if edited and layer % 50 == 0 else "Erf", add("Neg", hidden))
        x = add("Add", x, dense(add("Mul", hidden, add("Abs", gate)), rows=2 * width))
    return graph


def irregular(nodes, edited=False):
    """Ever new widths, many inputs, joins of up to 40 tensors, results that all read, and edges that skip far."""
    rng, graph = random.Random(nodes), Graph()
    widths = {graph.input(width): width for width in rng.choices(range(2, 99), k=nodes // 100 + 1)}
    names, unread = list(widths), dict.fromkeys(widths)
    gate = graph.add("MatMul", names[0], graph.weight(widths[names[0]], 1))

    def pick():
        if unread and rng.random() < 0.7:
            return unread.popitem()[0]
        back = rng.randrange(len(names)) if rng.random() < 0.1 else int(rng.expovariate(0.3))
        unread.pop(name := names[-1 - min(back, len(names) - 1)], None)
        return name

    while len(graph.steps) < nodes:
        source, chance = pick(), rng.random()
        width = widths[source]
        if chance < 0.15 or width > 4000:
            columns = rng.randint(2, 200)
            narrow = graph.add("MatMul", source, graph.weight(width, 1))
            made, width = graph.add("MatMul", narrow, graph.weight(1, columns)), columns
        elif chance < 0.3:
            parts = [source, *(pick() for _ in range(rng.choice((1, 1, 1, 1, 2, 2, 3, 3, 8, 39))))]
            made, width = graph.add("Concat", *parts, setting=2), sum(map(widths.get, parts))
        elif chance < 0.45:
            made = graph.add("Mul", source, gate)
        elif chance < 0.6:
            made = graph.add(rng.choice(("Add", "Sub")), source, graph.add(rng.choice(UNARY), source))
        elif chance < 0.7:
            turned = graph.add("Transpose", source, setting=(0, 2, 1))
            made = graph.add("Transpose", graph.add("Softmax", turned, setting=rng.randint(0, 2)), setting=(0, 2, 1))
        else:
            op = rng.choice(UNARY)
            made = graph.add("Ceil" if edited and len(graph.steps) % 500 < 25 else op, source)
        names.append(made)
        widths[made], unread[made] = width, None
    graph.add("Concat", *unread, setting=2)
    return graph


def _contents(name, shape):
    """Only the first bytes differ between weights, which is enough to tell them apart."""
    return int(name[1:]).to_bytes(4, "little").ljust(4 * math.prod(shape), b"\0")


def _save_lite(graph, format, outputs, path):
    tensors = [lite.tensor(-1, -1, width, name=name) for name, width in graph.inputs.items()]
    tensors += [lite.tensor(*shape, data=_contents(name, shape), name=name) for name, shape in graph.weights.items()]
    tensors += [lite.tensor(name=name) for _, _, name, *_ in graph.steps]
    index, nodes = {tensor["name"]: at for at, tensor in enumerate(tensors)}, []
    for op, inputs, name, scope, setting in graph.steps:
        operands = [index[each] for each in inputs]
        if op == "Transpose":
            operands.append(len(tensors))
            tensors.append(lite.constant(setting, "int32"))
        attributes = {"Softmax": {"axis": [setting]}, "Concat": {"axis": setting}}.get(op, {})
        nodes.append(lite.node(LITE_NAMES.get(op, op), operands, [index[name]], f"{scope}/{name}", **attributes))
    lite.save(path, lite.graph(tensors, nodes, range(len(graph.inputs)), [index[name] for name in outputs]))


def _save_from_ir(graph, format, outputs, path):
    version, operators, nodes = 17 if format == "onnx" else NEWEST[format], {}, []

    def emit(op, inputs, name, scope, **attributes):
        shared = operators.setdefault((op, *attributes.values()), Operator(op, attributes, version=version))
        nodes.append(Node(f"/{scope}/{name}" if format == "onnx" else name, shared, inputs, (name,), scope))
        return name

    for op, inputs, name, scope, setting in graph.steps:
        attributes = {}
        if format == "onnx":
            attributes = {} if setting is None else {"perm" if op == "Transpose" else "axis": setting}
        elif op == "MatMul":
            op = "MatMulExt"
        elif setting is not None:
            parts = (emit("MakeTuple", inputs, f"{name}.parts", scope),) if op == "Concat" else inputs
            value = (setting,) if op == "Softmax" else setting
            inputs = (*parts, emit("Constant", (), f"{name}.setting", scope, value=value))
        emit(op, inputs, name, scope, **attributes)
    weights = {
        name: Weight(name, TensorData(FLOAT32, shape, _contents(name, shape))) for name, shape in graph.weights.items()
    }
    free = tuple(SIZES) if format == "onnx" else (None, None)
    declared = {name: Declared("tensor", FLOAT32, (*free, width)) for name, width in graph.inputs.items()}
    declared |= dict.fromkeys(outputs, Declared("tensor", FLOAT32))
    main = Function("main", tuple(graph.inputs), nodes, outputs)
    formats.write(Model(format, table_of(format), main, {"main": main}, weights, declared, opsets={"": 17}), path)
