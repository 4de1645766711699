"""MindIR that MindSpore Lite's converter wrote. verify/converted_mindir.py checks many more such files."""

import pytest

import shapelens
from shapelens.errors import RequestError
from shapelens.formats.mindir.converted import TABLE, as_in_lite
from shapelens.ir.graph import Operator
from shapelens.ir.traversal import tensors_in
from shapelens.ir.values import Items, Tensor, Undecided
from shapelens.rules.context import Context
from shapelens.types import FLOAT32, INT32, INT64
from tests.models import model_path

CRNN = [(12, 2, 11)]
"""What onnxruntime gives for its source at 2,3,8,24."""


def load(name):
    return shapelens.load(model_path(f"mindir/converted_{name}"))


def outputs(analysis):
    return [tensor.dims for name, value in analysis.outputs.items() for _, tensor in tensors_in(name, value)]


def apply(name, *inputs, **stored):
    op = Operator(name, as_in_lite(Operator(name, stored, version=200)), version=200)
    return TABLE.find(op).apply(Context(None), op, inputs)


def test_every_shape_is_the_one_that_the_converter_worked_out():
    model = load("yolo_static")
    tensors, declared = model.infer().tensors, model.ir.declared
    stored = {name: (each.dtype, each.shape) for name, each in declared.items() if each.kind == "tensor"}
    assert len(stored) > 25
    assert {name: tensors[name][:2] for name in stored} == stored


def test_an_input_keeps_the_name_that_it_had_in_onnx():
    analysis = load("crnn").infer({"pixel_values": (2, 3, 8, 24)})
    assert analysis.ok
    assert outputs(analysis) == CRNN


def test_operators_that_were_only_renamed_mix_with_mindspores_own():
    assert outputs(load("deeplab_renamed").infer((2, 3, 16, 24))) == [(2, 16, 24)]


def test_a_stored_shape_that_is_blank_is_no_scalar():
    model = load("crnn").ir
    assert set(model.declared) == set(model.main.inputs)


def test_a_size_can_be_pinned_but_no_node_added(tmp_path):
    assert load("crnn").export(tmp_path / "pinned.mindir", (2, 3, 8, 24)).ok
    assert outputs(shapelens.load(tmp_path / "pinned.mindir").infer()) == CRNN
    with pytest.raises(RequestError, match="convert that again"):
        load("crnn").export(tmp_path / "folded.mindir", (2, 3, 8, 24), fold=True)


@pytest.mark.parametrize(("layout", "shape"), [(0, (1, 6, 4, 5)), ("NCHW", (1, 6, 4, 5)), (1, (1, 3, 4, 10))])
def test_an_image_has_the_layout_that_its_operator_names(layout, shape):
    x = Tensor(FLOAT32, (1, 6, 8, 10))
    assert apply("MaxPoolFusion", x, kernel_size=(2, 2), strides=(2, 2), format=layout).dims == shape


def test_an_image_whose_rank_depends_on_sizes_has_that_layout_too():
    x = Tensor(FLOAT32, None, cases=((False, Tensor(FLOAT32, (6, 8, 10))), (True, Tensor(FLOAT32, (1, 6, 8, 10)))))
    assert apply("MaxPoolFusion", x, kernel_size=(2, 2), strides=(2, 2), format="NCHW").dims == (1, 6, 4, 5)


def test_an_image_without_a_layout_is_unknown():
    with pytest.raises(Undecided, match="layout"):
        apply("MaxPoolFusion", Tensor(FLOAT32, (1, 6, 8, 10)), kernel_size=(2, 2), strides=(2, 2))


def test_top_k_without_an_axis_takes_the_last():
    values, _ = apply("TopKFusion", Tensor(FLOAT32, (5, 7)), Tensor(INT32, (), (2,)), is_load=True)
    assert values.dims == (5, 2)


def test_a_narrowed_constant_joins_an_int64_size():
    parts = Items((Tensor(INT64, (), (4,)), Tensor(INT32, (), (2,))))
    assert apply("Stack", parts, axis=0, is_load=True).elements == (4, 2)
