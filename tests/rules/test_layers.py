"""What holds for the layers in every format: their windows, their layouts and their cost."""

import itertools
import math

import pytest

from shapelens.rules.nn.windows import Window
from shapelens.symbolic import evaluate, symbol
from tests.graphs import apply

HEADS = {"q_num_heads": 4, "kv_num_heads": 2}


def slide_by_hand(window, size, ceil, starts_inside):
    padded = size + window.before + window.after
    starts = [0]
    while starts[-1] + window.extent + (1 if ceil else window.stride) <= padded:
        starts.append(starts[-1] + window.stride)
    return len([start for start in starts if not (ceil and starts_inside) or start < size + window.before])


@pytest.mark.parametrize(("ceil", "starts_inside"), [(False, True), (True, True), (True, False)])
def test_windows_are_counted_as_they_slide(ceil, starts_inside):
    for numbers in itertools.product((2, 3), (1, 2, 4), (1, 2), (0, 1), (0, 1)):
        window = Window(*numbers)
        formula = window.positions(symbol("n"), ceil, starts_inside)
        for size in range(window.extent, 14):
            wanted = slide_by_hand(window, size, ceil, starts_inside)
            assert window.positions(size, ceil, starts_inside) == evaluate(formula, {"n": size}) == wanted


@pytest.mark.parametrize(
    ("format", "op", "operands", "options", "layout"),
    [
        ("onnx", "Conv", ["1,3,9,9", "8,3,3,3"], {}, "NCHW"),
        ("onnx", "GlobalMaxPool", ["1,3,9,9,9"], {}, "NCDHW"),
        ("lite", "Conv2DFusion", ["1,9,9,3", "8,3,3,3"], {}, "NHWC"),
        ("mindir", "AdaptiveAvgPool2DExt", ["3,9,9", (2, 2)], {}, None),
    ],
)
def test_layout(format, op, operands, options, layout):
    assert apply(format, op, *operands, **options).results[0].layout == layout


@pytest.mark.parametrize(
    ("op", "operands", "options", "macs", "flops"),
    [
        ("Conv", ["2,4,9", "6,2,3", "6"], {"group": 2}, 2 * 6 * 7 * 2 * 3, 2 * 6 * 7),
        ("ConvTranspose", ["2,4,9", "4,5,3"], {"strides": (2,)}, 2 * 9 * 4 * 5 * 3, 0),
        ("MaxPool", ["2,4,9,9"], {"kernel_shape": (3, 3), "strides": (3, 3)}, 0, 2 * 4 * 9 * 9),
        ("LayerNormalization", ["2,7,8", "8"], {}, 0, 5 * 2 * 7 * 8),
        ("LSTM", ["7,2,3", "2,20,3"], {}, 7 * 2 * 2 * 20 * (3 + 5), 0),
        ("Attention", ["2,5,32", "2,7,16", "2,7,8"], HEADS, 2 * 4 * 5 * 7 * (8 + 4), 5 * 2 * 4 * 5 * 7),
        ("com.microsoft:MoE", ["10,4", "10,8", "8,6,4", None, "8,4,6"], {"k": 2}, 10 * 2 * 2 * 24, 0),
    ],
)
def test_cost(op, operands, options, macs, flops):
    counted = {"macs": 0, "flops": 0}
    for work in apply("onnx", op, *operands, **options).work:
        counted[work.kind] += math.prod(work.factors)
    assert counted == {"macs": macs, "flops": flops}
