"""Hand-built MindIR models, and a form of the IR that can be compared."""

from dataclasses import replace

from shapelens.formats.mindir.operators import TABLE
from shapelens.ir.data import TensorData
from shapelens.ir.graph import CONSTANT, Declared, Function, Model, Node, Operator
from shapelens.types import FLOAT32


def tensor(*shape, dtype=FLOAT32):
    return Declared("tensor", dtype, shape)


def node(output, op, *inputs, release=210, scope="", **attributes):
    return Node(output, Operator(op, attributes, version=release), inputs, (output,), scope)


def model_of(*functions, weights=(), declared=None):
    by_name = {function.name: function for function in functions}
    return Model("mindir", TABLE, functions[0], by_name, {weight.name: weight for weight in weights}, declared or {})


def single(*nodes, weights=(), declared=None):
    """A model of one function, from the input `x` to the last node."""
    main = Function("main", ("x",), list(nodes), nodes[-1].outputs)
    return model_of(main, weights=weights, declared={"x": tensor(None, 3), **(declared or {})})


def without_sources(model):
    """The model with nothing for a writer to copy, so that it has to encode all of it."""

    def bare(old):
        return replace(old, op=Operator(old.op.name, old.op.attributes, version=old.op.version), source=None)

    functions = [
        replace(function, nodes=list(map(bare, function.nodes)), source=None) for function in model.functions.values()
    ]
    weights = [replace(weight, source=None) for weight in model.weights.values()]
    return model_of(*functions, weights=weights, declared=dict(model.declared))


def contents(model, *, closures=True):
    """`closures` is whether to include the stored types that only the source can spell."""
    constants = {node.key for node in model.nodes() if node.op.name == CONSTANT}
    return {
        "functions": [
            (
                function.name,
                function.inputs,
                function.outputs,
                [
                    (n.name, n.op.name, n.op.version, _plain(dict(n.op.attributes)), n.inputs, n.outputs, n.scope)
                    for n in function.nodes
                ],
            )
            for function in model.functions.values()
        ],
        "weights": {name: _plain(weight.data) for name, weight in model.weights.items()},
        "declared": {
            name: declared
            for name, declared in model.declared.items()
            if name not in constants and (closures or "other" not in repr(declared))
        },
    }


def _plain(value):
    if isinstance(value, TensorData):
        return value.dtype, value.shape, value.content is None, b"".join(value.chunks())
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return type(value)(map(_plain, value))
    return type(value), repr(value)
