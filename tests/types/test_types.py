import copy
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shapelens import types as t
from shapelens.types import InvalidType, is_subtype, parse_type, type_of_id

SIMPLE = [value for value in vars(t).values() if isinstance(value, t.Type)]
any_type = st.recursive(
    st.sampled_from(SIMPLE),
    lambda inner: (
        st.builds(lambda family, part: family[part], st.sampled_from([t.TENSOR, t.ROW_TENSOR, t.UNDETERMINED]), inner)
        | st.builds(
            lambda family, parts: family[parts], st.sampled_from([t.LIST, t.TUPLE]), st.lists(inner, max_size=4)
        )
        | st.lists(inner, min_size=1, max_size=4).map(lambda parts: t.FUNCTION[parts])
    ),
    max_leaves=8,
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(any_type)
def test_text_and_copies_give_an_equal_type(type_):
    for again in (parse_type(str(type_)), pickle.loads(pickle.dumps(type_)), copy.deepcopy(type_)):
        assert again == type_
        assert hash(again) == hash(type_)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param("List[Tuple[Int8,Bool],Float]", t.LIST[t.TUPLE[t.INT8, t.BOOL], t.FLOAT], id="nested commas"),
        pytest.param("Tuple[Int8,Int16,Int32]", t.TUPLE[t.INT8, t.INT16, t.INT32], id="three elements"),
        pytest.param("Tensor[Complex64]", t.TENSOR[t.COMPLEX64], id="complex"),
        pytest.param("Tensor[BFloat16]", t.TENSOR[t.BFLOAT16], id="bfloat16"),
        pytest.param("Function[(Int, Bool) None]", t.FUNCTION[t.INT, t.BOOL, t.NONE], id="function"),
        pytest.param("Function[() Function[(Int) Int]]", t.FUNCTION[t.FUNCTION[t.INT, t.INT]], id="returned function"),
        pytest.param(" Tuple[ ] ", t.TUPLE[()], id="empty"),
        pytest.param("SparseTensor", t.SPARSE_TENSOR, id="generic"),
        pytest.param("mstype", t.TYPE_TYPE, id="other name"),
    ],
)
def test_parse(text, expected):
    assert parse_type(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        *["Int7", "Int32x", "In", "Tensors[Int8]", "", "Tensor[]", "Tensor[Int8,Int8]", "Tuple[Int8,]", "Tuple[Int8"],
        *["Int8[Bool]", "Int8 Bool", "Function[Int]", "Function[(Int)]", "List["],
    ],
)
def test_near_misses_are_refused(text):
    with pytest.raises(InvalidType):
        parse_type(text)


def test_nesting_has_a_limit():
    assert parse_type("List[" * t.MAX_NESTING + "Bool" + "]" * t.MAX_NESTING).depth == t.MAX_NESTING
    with pytest.raises(InvalidType, match="nest at most"):
        parse_type("List[" * 5000)


def test_equality_looks_at_parts():
    assert t.TENSOR[t.INT32] != t.TENSOR[t.FLOAT32]
    assert len({t.TENSOR, t.TENSOR[t.INT32], t.TENSOR[t.INT32], t.TUPLE[t.INT32], t.LIST[t.INT32]}) == 4


def test_every_id_gives_its_own_type():
    assert all(type_of_id(type_.id) is type_ for type_ in SIMPLE)
    assert len({t.UNKNOWN, t.PROBLEM, t.NONE}) == 3
    assert type_of_id(t.TENSOR[t.BOOL].id) is t.TENSOR


@pytest.mark.parametrize(
    ("member", "base", "expected"),
    [
        ("Int8", "Int", True),
        ("UInt8", "Int", False),
        ("Bool", "Number", True),
        ("BFloat16", "Float", True),
        ("Int", "Int8", False),
        ("Int8", "Int16", False),
        ("String", "Number", False),
        ("Tensor[Int8]", "Tensor", True),
        ("Tensor", "Tensor[Int8]", False),
        ("Tensor[Int8]", "Tensor[Number]", True),
        ("Tuple[Int8]", "List", False),
        ("Tuple[Int8,Int8]", "Tuple[Int]", False),
        ("UMonad", "Anything", True),
        ("Unknown", "Anything", False),
        ("Unknown", "Unknown", False),
    ],
)
def test_subtyping(member, base, expected):
    assert is_subtype(parse_type(member), parse_type(base)) is expected


def test_dtypes_describe_themselves():
    assert all(t.dtype_named(dtype.name) is dtype for dtype in t.DTYPES)
    assert (t.BOOL.is_bool, t.BOOL.is_integer, t.UINT4.is_integer, t.UINT4.is_signed) == (True, False, True, False)
    assert t.INT4.bytes_for(3) == 2
