"""Random networks, random edits of them, and each format's file for a network."""

import random
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from shapelens import formats
from shapelens.ir.data import TensorData, Weight
from shapelens.ir.graph import Declared, Function, Model, Node, Operator
from shapelens.types import FLOAT32
from tests.formats.lite import files as lite
from tests.graphs import NEWEST, table_of

WIDTH = 4
UNARY = ("Abs", "Neg", "Sin", "Cos", "Floor")
NAMES = {"lite": {"Add": "AddFusion", "Mul": "MulFusion", "MatMul": "MatMulFusion"}}


@dataclass(frozen=True)
class Layer:
    op: str
    inputs: tuple[int, ...]
    setting: int = 0
    """A MatMul's seed for its weights, or a Softmax's axis."""


def network(rng, size, weights=0.25):
    """Layers by id, in dependency order; 0 is the input. Blocks repeat, as they do in real models."""
    layers, last = {}, 0

    def add(op, *inputs):
        key = len(layers) + 1
        layers[key] = Layer(op, inputs, key if op == "MatMul" else 0)
        return key

    def step():
        return "MatMul" if rng.random() < weights else rng.choice((*UNARY, "Softmax"))

    while len(layers) < size:
        main, side = [step() for _ in range(rng.randint(1, 5))], [step() for _ in range(rng.randint(0, 2))]
        join = rng.choice(("Add", "Mul", None))
        for _ in range(rng.choice((1, 1, 2, 5))):
            other = last
            for op in main:
                last = add(op, last)
            if join:
                for op in side:
                    other = add(op, other)
                last = add(join, last, other)
    return layers


def edited(rng, layers, count):
    """The network after `count` edits that lie apart, and the operators that are added, removed and changed."""
    expected = {"added": Counter(), "removed": Counter(), "changed": Counter()}
    places = rng.sample(range(1, len(layers) - 8, 12), count)
    # An operator that comes in one place and goes in another may have a shorter story.
    coming = rng.sample(UNARY, 2)
    result, renamed, fresh = {}, {}, iter(range(10**6, 10**7))
    for key, layer in layers.items():
        layer = result[key] = replace(layer, inputs=tuple(renamed.get(each, each) for each in layer.inputs))
        if key not in places:
            continue
        edit = rng.choice(("insert", "block", "change", "change", "remove", "remove"))
        if edit == "remove" and layer.op in UNARY and layer.op not in coming:
            renamed[key] = result.pop(key).inputs[0]
            expected["removed"][layer.op] += 1
        elif edit == "change" and layer.op in ("MatMul", "Softmax"):
            result[key] = replace(layer, setting=next(fresh) if layer.op == "MatMul" else 1)
            expected["changed"][layer.op] += 1
        elif edit == "change" and layer.op in UNARY:
            result[key] = replace(layer, op="Ceil")
            expected["changed"]["Ceil"] += 1
        else:
            last = key
            for op in (rng.choice(coming),) if edit != "block" else ("MatMul", rng.choice(coming), "Add"):
                new = next(fresh)
                result[new] = Layer(op, (last, key) if op == "Add" else (last,), new if op == "MatMul" else 0)
                expected["added"][op] += 1
                last = new
            renamed[key] = last
    return result, expected


def retrained(layers):
    return {
        key: replace(each, setting=each.setting + 10**8) if each.op == "MatMul" else each
        for key, each in layers.items()
    }


def save(path, format, layers, seed):
    """With names, and an order of the nodes, that depend on the seed. Only the input and the output keep theirs."""
    rng = random.Random(seed)
    numbers = dict(zip(layers, rng.sample(range(1, len(layers) + 1), len(layers)), strict=True)) | {0: 0}
    return (_save_lite if format == "lite" else _save_from_ir)(path, format, layers, numbers, rng)


def _matrix(seed):
    return np.random.default_rng(seed).random((WIDTH, WIDTH), np.float32)


def _save_lite(path, format, layers, numbers, rng):
    tensors = [lite.tensor(-1, WIDTH)] + [lite.tensor() for _ in layers]
    nodes = []
    for key, layer in layers.items():
        inputs = [numbers[each] for each in layer.inputs]
        if layer.op == "MatMul":
            inputs.append(len(tensors))
            tensors.append(lite.constant(_matrix(layer.setting)))
        attributes = {"axis": [layer.setting]} if layer.op == "Softmax" else {}
        op = NAMES["lite"].get(layer.op, layer.op)
        nodes.append(lite.node(op, inputs, [numbers[key]], f"n{numbers[key]}", **attributes))
    outputs = nodes[-1]["outputIndex"]
    rng.shuffle(nodes)
    return lite.save(path, lite.graph(tensors, nodes, outputs=outputs))


def _save_from_ir(path, format, layers, numbers, rng):
    names = {key: f"v{number}" for key, number in numbers.items()} | {0: "x", list(layers)[-1]: "y"}
    version = 17 if format == "onnx" else NEWEST[format]
    nodes, weights, operators = [], {}, {}
    for key, layer in layers.items():
        inputs, attributes = [names[each] for each in layer.inputs], {}
        if layer.op == "MatMul":
            inputs.append(name := f"w{numbers[key]}")
            weights[name] = Weight(name, TensorData(FLOAT32, (WIDTH, WIDTH), _matrix(layer.setting).tobytes()))
            attributes = {"transpose_a": False, "transpose_b": False} if format == "mindir" else {}
        elif layer.op == "Softmax":
            attributes = {"axis": layer.setting if format == "onnx" else (layer.setting,)}
        op = operators.setdefault((layer.op, *attributes.values()), Operator(layer.op, attributes, version=version))
        nodes.append(Node(f"n{numbers[key]}", op, tuple(inputs), (names[key],)))
    if format == "onnx":
        rng.shuffle(nodes)
    main = Function("main", ("x",), nodes, ("y",))
    declared = {"x": Declared("tensor", FLOAT32, (None, WIDTH)), "y": Declared("tensor", FLOAT32)}
    formats.write(Model(format, table_of(format), main, {"main": main}, weights, declared, opsets={"": 17}), path)
    return path
