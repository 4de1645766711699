import random
from collections import Counter
from dataclasses import replace

import pytest

from shapelens import formats
from shapelens.analysis import analyse
from shapelens.comparison import diff
from shapelens.ir.graph import Node, Operator
from tests.comparison.networks import edited, network, retrained, save
from tests.models import model_names, model_path


def counted(found):
    kinds = ("added", "removed", "changed")
    return {kind: Counter(change.op.removesuffix("Fusion") for change in getattr(found, kind)) for kind in kinds}


@pytest.mark.parametrize("format", ["mindir", "lite", "onnx"])
@pytest.mark.parametrize("weights", ["kept", "retrained", "none"])
def test_random_edits_and_renamings_give_exactly_those_edits(tmp_path, format, weights):
    for seed in range(10):
        rng = random.Random(f"{format} {weights} {seed}")
        before = network(rng, 100, 0 if weights == "none" else 0.25)
        after, expected = edited(rng, before, rng.randint(0, 6))
        if weights == "retrained":
            after = retrained(after)
            expected["changed"]["MatMul"] = sum(layer.op == "MatMul" for layer in before.values())
        paths = (save(tmp_path / str(at), format, layers, rng.random()) for at, layers in enumerate((before, after)))
        found = diff(*(analyse(formats.read(path)) for path in paths))
        assert counted(found) == expected, seed
        assert not found.breaking


def test_insertions_longer_than_the_alignment_sees(tmp_path):
    rng = random.Random(1)
    before, block = network(rng, 600, 0), network(rng, 90, 0)
    after, renamed = {}, {}
    for key, layer in before.items():
        after[key] = replace(layer, inputs=tuple(renamed.get(each, each) for each in layer.inputs))
        if key in (100, 400):
            for inner, each in block.items():
                renamed[key] = 1000 * key + inner
                after[renamed[key]] = replace(each, inputs=tuple(1000 * key + i if i else key for i in each.inputs))
    paths = (save(tmp_path / str(at), "onnx", layers, at) for at, layers in enumerate((before, after)))
    found = diff(*(analyse(formats.read(path)) for path in paths))
    assert (len(found.added), found.removed, found.changed) == (2 * len(block), [], [])


def renamed(model):
    """Every inner name differs, and no scope is left."""
    kept = {"", *model.main.inputs, *model.main.outputs}

    def new(names):
        return tuple(name if name in kept else f"{name[::-1]}'" for name in names)

    functions = {}
    for function in model.functions.values():
        nodes = [Node("", node.op, new(node.inputs), new(node.outputs)) for node in function.nodes]
        (name,) = new([function.name])
        functions[name] = replace(
            function, name=name, inputs=new(function.inputs), nodes=nodes, outputs=new(function.outputs)
        )
    weights = {
        name: replace(each, name=name) for name, each in zip(new(model.weights), model.weights.values(), strict=True)
    }
    declared = {name: model.declared[name] for name in model.main.inputs if name in model.declared}
    main = functions[new([model.main.name])[0]]
    return replace(model, main=main, functions=functions, weights=weights, declared=declared)


REAL = [
    *model_names("*/flow_*"),
    "mindir/net_bert",
    "mindir/net_train_step",
    "lite/net_transformer",
    "onnx/net_t5_script",
]


@pytest.mark.parametrize("name", REAL)
def test_a_real_model_differs_from_its_renamed_copy_by_one_inserted_node(name):
    model = formats.read(model_path(name))
    copy = renamed(model)
    before = analyse(model)
    assert not diff(before, analyse(copy)).differs

    table = copy.operators
    places = [
        (function, at)
        for function in copy.functions.values()
        for at, node in enumerate(function.nodes)
        if node.inputs and table.family(node.op) not in ("plumbing", "control")
    ]
    function, at = random.Random(name).choice(places)
    node = function.nodes[at]
    inserted = Node("", Operator("Mine"), node.inputs[:1], ("mine",))
    function.nodes[at : at + 1] = inserted, replace(node, inputs=("mine", *node.inputs[1:]))
    found = diff(before, analyse(copy))
    assert ([change.op for change in found.added], found.removed) == (["Mine"], [])
    assert all(change.after == node.key for change in found.changed)
