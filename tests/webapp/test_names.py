import pytest

import shapelens
from shapelens.request import Request
from shapelens_web.jobs.child.names import analyse_with_names
from tests.tiny_onnx import save_conv


@pytest.mark.parametrize(
    ("declared", "request_", "shape"),
    [
        pytest.param((None, 3, None, None), {"shapes": {"x": "n,3,rows,cols"}}, "n,3,rows,cols", id="all fit"),
        pytest.param((1, 3, "h", 9), {"shapes": {"x": "n,4,rows,cols"}}, "1,3,rows,9", id="the file's numbers win"),
        pytest.param(("b", 3, "h", "w"), {"shapes": {"x": "8,3,rows,16"}}, "b,3,rows,w", id="numbers pin nothing"),
        pytest.param(("b", 3, "h", "w"), {"shapes": {"x": "n,k", "gone": "n"}}, "b,3,h,w", id="other inputs"),
        pytest.param(("b", 3, "h", "w"), {"dims": {"b": "n", "gone": "k", "h": 9}}, "n,3,h,w", id="renamed"),
    ],
)
def test_inherited_names_never_change_what_the_file_says(tmp_path, declared, request_, shape):
    model = shapelens.load(save_conv(tmp_path / "m.onnx", shape=declared)).ir
    analysis = analyse_with_names(model, Request.from_json(request_))
    assert ",".join(map(str, analysis.tensors["x"].shape)) == shape
