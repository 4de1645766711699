import numpy as np
import pytest

from shapelens import formats
from shapelens.errors import ModelFileError
from shapelens.formats.lite.encodings import dequantised
from tests.formats.lite.files import constant, graph, node, save, tensor
from tests.models import model_path

INDEXING, SPARSE, FSE, FSE_INFER = 1, 2, 3, 6


def bits(text, order="big"):
    return np.packbits([int(bit) for bit in text.replace(" ", "")], bitorder=order).tobytes()


def weight_in(tmp_path, stored):
    model = formats.read(save(tmp_path / "m.ms", graph([tensor(1), stored, tensor()], [node("Gather", [1, 0], [2])])))
    return model, model.weights["1"]


def packed(count, data, width, scheme=0, dtype="int8", zero=0):
    parameters = [{"numBits": width, "zeroPoint": zero}]
    return tensor(count, dtype=dtype, data=data, quantParams=parameters, weightQuantCompressType=scheme)


@pytest.mark.parametrize(
    ("stored", "values"),
    [
        pytest.param(packed(3, bits("000 111 101", "little"), 3), [-4, 3, 1], id="3 bits"),
        pytest.param(packed(2, bits("100000000 111111111", "little"), 9, dtype="int16"), [-255, 255], id="9 bits"),
        pytest.param(packed(2, b"\x05\xff", 8), [5, -1], id="8 bits are plain"),
        pytest.param(packed(4, bits("0011 0000 1000 1111 10 00 01 10"), 4, INDEXING), [7, -8, 0, 7], id="indexing"),
        pytest.param(packed(3, bits("0001 1010"), 4, INDEXING), [2, 2, 2], id="one value needs no index"),
        pytest.param(
            packed(6, bits(f"00000010 {2:032b} 0010 0000 1111 1 0 01 10"), 4, SPARSE, zero=1),
            [1, 7, 1, 1, -8, 1],
            id="sparse",
        ),
    ],
)
def test_decoding(tmp_path, stored, values):
    assert formats.decode(*weight_in(tmp_path, stored)).tolist() == values


def test_entropy_coded_weights_decode_to_the_pattern_that_was_quantised():
    model = formats.read(model_path("lite/net_weight_quant"))
    coded = [weight for weight in model.weights.values() if weight.data.encoding == "fse"]
    assert coded
    for weight in coded:
        values = formats.decode(model, weight)
        assert (values.shape, values.dtype) == (weight.data.shape, np.float32)
        # The source's weights repeat with a short period, so one wrong step would show in all that follows.
        assert any(np.array_equal(values[period:], values[:-period]) for period in (7, 11, 13))


@pytest.mark.parametrize(
    ("fields", "values"),
    [
        ({"quantParams": [{"scale": 0.5, "zeroPoint": 2, "varCorr": 9.0, "meanCorr": 9.0}]}, [[-0.5], [1]]),
        ({"quantParams": [{"scale": 2.0, "varCorr": 2.0}, {"zeroPoint": 1, "meanCorr": 0.5}]}, [[4], [3.5]]),
        ({"quantParams": [{}], "quantClusters": list(range(256))}, [[129], [132]]),
    ],
)
def test_dequantising(tmp_path, fields, values):
    assert dequantised(*weight_in(tmp_path, constant([[1], [4]], "int8", **fields))).tolist() == values


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        (packed(99, b"\1", 3), "damaged"),
        (packed(4, bits("0011 0000 1000 1111 11 11 11 11"), 4, INDEXING), "damaged"),
        (packed(4, b"\xff" * 9, 4, SPARSE), "damaged"),
        (packed(4, b"\xff" * 40, 8, FSE), "damaged"),
        (packed(2**30, bits("0001 1010"), 4, INDEXING), "limit"),
        (packed(4, b"\1", 8, FSE_INFER), "cannot be decoded"),
    ],
)
def test_refusals(tmp_path, stored, message):
    with pytest.raises(ModelFileError, match=message):
        formats.decode(*weight_in(tmp_path, stored))
