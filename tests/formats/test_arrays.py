import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from shapelens import types
from shapelens.errors import ModelFileError
from shapelens.formats.arrays import raw_array
from shapelens.formats.onnx.dtypes import dtype_of
from shapelens.ir.data import TensorData


@pytest.mark.parametrize("name", [name for name in TensorProto.DataType.keys()[1:] if name not in ("STRING", "BOOL")])
@pytest.mark.filterwarnings("ignore:invalid value")
def test_every_bit_pattern_reads_as_in_onnx(name):
    number = TensorProto.DataType.Value(name)
    dtype = dtype_of(number)
    raw = bytes(range(256)) * 3
    count = len(raw) * 8 // dtype.bits
    ours = raw_array(TensorData(dtype, (count,), raw))
    theirs = numpy_helper.to_array(helper.make_tensor("t", number, [count], raw, raw=True))
    np.testing.assert_array_equal(ours, theirs.astype(ours.dtype))


@pytest.mark.parametrize(("content", "message"), [(None, "no values"), (bytes(3), "3 bytes where 8 are due")])
def test_missing_contents_are_refused(content, message):
    with pytest.raises(ModelFileError, match=message):
        raw_array(TensorData(types.FLOAT32, (2,), content))
