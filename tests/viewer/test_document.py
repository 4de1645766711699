"""What the worker writes for the browser."""

import json

import numpy as np
import pytest

import shapelens
from shapelens.analysis import analyse
from shapelens.errors import RequestError
from shapelens.formats import read
from shapelens.outline.rows import Role
from shapelens.reports.viewer import answer, write_document
from shapelens.request import Request
from tests.formats.onnx.files import parsed, save
from tests.models import model_names, model_path
from tests.tiny_onnx import save_conv


class Document:
    def __init__(self, path, folder):
        self.analysis = shapelens.load(path).symbolic()
        write_document(self.analysis, folder)
        self.head = json.loads((folder / "head.json").read_text())
        self.parts = {name: json.loads((folder / name).read_text()) for name in self.head["parts"]}
        self.nodes, self.groups = self.head["nodes"], self.head["groups"]
        self.owners = [node for node, count in enumerate(self.nodes["outputs"]) for _ in range(count)]
        for value, node in self.head["adopted"]:
            self.owners[value] = node
        self.drawn = [node for node, role in enumerate(self.nodes["role"]) if role < Role.PLUMBING]

    def kind(self, node):
        return self.head["kinds"][self.nodes["kind"][node]]

    def path(self, node):
        group, names = self.nodes["group"][node], []
        while group > 0:
            names.insert(0, self.groups["name"][group])
            group = self.groups["parent"][group]
        return "/".join(names)

    def find(self, op):
        return [node for node in self.drawn if self.kind(node)["op"] == op]

    def sources(self, node):
        return [self.kind(self.owners[value])["op"] for value in self.nodes["flow"][node]]

    def stacks(self):
        return [[self.groups["name"][group] for group in run] for run in self.head["runs"]["group"]]


@pytest.fixture
def document(tmp_path):
    return lambda name: Document(model_path(name), tmp_path)


@pytest.mark.parametrize("name", model_names())
def test_a_document_is_whole_and_starts_at_legal_sizes(document, name):
    found = document(name)
    nodes, drawn = found.nodes, set(found.drawn)
    assert all(found.owners[value] in drawn and found.owners[value] < n for n in drawn for value in nodes["flow"][n])
    assert all(node + offset in drawn for node, offset in enumerate(nodes["host"]))
    assert all(0 <= parent < group for group, parent in enumerate(found.groups["parent"]) if group)
    assert set(found.parts["main.json"]) <= drawn
    details = [body for part, body in found.parts.items() if part.startswith("nodes")]
    keys = {
        part["prefix"] + output[0]
        for part in details
        for line in part["nodes"].split("\n")
        for output in json.loads(line)[4]
    }
    assert keys >= {node.key for node in found.analysis.model.nodes() if node.op.name != "Constant"}
    assert found.analysis.evaluate(**found.head["start"]).ok == found.analysis.ok


def test_plumbing_and_shape_arithmetic_are_folded(document):
    found = document("mindir/net_unet")
    ops = {found.kind(node)["op"] for node in found.drawn}
    assert ops == {"input", "Conv2D", "BatchNorm", "ReLU", "MaxPool", "Conv2DTranspose", "Concat", "BiasAdd", "output"}
    assert found.sources(found.find("Concat")[0]) == ["Conv2DTranspose", "ReLU"]
    assert found.sources(found.find("ReLU")[0]) == ["BatchNorm"]


@pytest.mark.parametrize(
    ("name", "op", "caption"),
    [
        ("mindir/resnet50", "Conv2D", "7×7 /2 · 3→64"),
        ("mindir/resnet50", "MaxPool", "3×3 /2"),
        ("mindir/net_unet", "Concat", "axis 1"),
        ("lite/net_resnet", "Conv2DFusion", "7×7 /2 · 3→8 · relu"),
        ("onnx/net_vit_dynamo", "Conv", "8×8 /8 · 3→16"),
    ],
)
def test_captions(document, name, op, caption):
    found = document(name)
    assert found.kind(found.find(op)[0])["caption"] == caption


def test_stale_scopes_are_repaired(document):
    found = document("mindir/net_bert")
    assert [found.path(node) for node in found.find("Transpose")] == ["layers.0"] * 4 + ["layers.1"] * 4
    assert found.stacks() == [["layers.0", "layers.1"]]
    assert found.head["ties"] == [
        ["ids_batch", "segments_batch", "mask_batch"],
        ["ids_seq", "segments_seq", "mask_seq"],
    ]

    found = document("mindir/net_llama")
    assert [found.path(node) for node in found.find("Rsqrt")] == [
        *(f"layers.{layer}/norm{norm}" for layer in (0, 1) for norm in (1, 2)),
        "norm",
    ]


def test_a_file_without_scopes_is_grouped_by_what_repeats(tmp_path):
    layers = "".join(
        f"a{n} = MatMul(x{n}, w) b{n} = Relu(a{n}) c{n} = MatMul(b{n}, w) x{n + 1} = Add(x{n}, c{n}) "
        for n in range(30)
    )
    text = f"g (float[n,8] x0) => (float[n,8] x30) <float[8,8] w = {{{','.join(['1'] * 64)}}}> {{ {layers} }}"
    (stack,) = Document(save(tmp_path / "flat.onnx", parsed(text)), tmp_path).stacks()
    assert len(stack) >= 29


def test_the_work_on_a_mask_from_another_scope_is_one_group(document):
    found = document("onnx/net_t5_script")
    assert [found.kind(node)["op"] for node in found.drawn if found.path(node) == "decoder"] == ["Gather"]


def test_branches_stand_side_by_side_and_join(document):
    found = document("mindir/flow_if_data")
    assert [found.path(found.find(op)[0]) for op in ("Conv2D", "MaxPool", "ReLU")] == ["if/then", "if/else", ""]
    (end,) = found.find("parameter")
    assert (found.nodes["hint"][end], found.sources(end)) == ("end if", ["Conv2D", "Muls"])


@pytest.mark.parametrize(("name", "after"), [("mindir/flow_while_grow", "ReLU"), ("lite/flow_while", "Concat")])
def test_a_loop_holds_its_body_and_not_what_follows(document, name, after):
    found = document(name)
    carried = {found.nodes["hint"][node] for node in found.find("parameter")}
    assert len(carried) == 2
    assert {found.nodes["hint"][node] for node in found.find("next")} == {f"next {each}" for each in carried}
    assert {found.path(node) for node in found.find("next")} == {"while/body"}
    assert found.path(found.find(after)[-1]) == ""


def test_recursion_that_does_more_after_its_call_is_no_while(document):
    found = document("mindir/flow_recursion")
    assert found.path(found.find("Call")[0]) == "recursive descend/if/else"


def test_weight_statistics(tmp_path):
    model = read(save_conv(tmp_path / "conv.onnx", weight=np.arange(3) - 1))
    found = answer(model, Request(), {"ask": "weight", "name": "kernel"})
    assert dict(found["figures"]) == {
        "Elements": "216",
        "Minimum": "-1",
        "Maximum": "1",
        "Mean": "0",
        "Deviation": "0.8165",
        "Zeros": "33.3%",
    }
    assert [count for count in found["histogram"]["counts"] if count] == [72, 72, 72]


@pytest.mark.parametrize(
    "question",
    [None, {"ask": []}, {"ask": "age"}, {"ask": "weight", "name": "x"}, {"ask": "dimension", "tensor": "y", "axis": 9}],
)
def test_a_bad_question_is_refused(tmp_path, question):
    with pytest.raises(RequestError):
        answer(read(save_conv(tmp_path / "conv.onnx")), Request(), question)


def test_a_failure_is_explained_under_renamed_sizes():
    model, request = read(model_path("mindir/net_unet")), Request.of(dims={"h": "side", "w": "side"})
    assert "side" in analyse(model, request).symbols
    found = answer(model, request, {"ask": "failure", "sizes": {"batch": 1, "side": 252}})
    assert "turns 63 into 31" in dict(found["lines"])["Cause"]
