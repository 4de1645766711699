"""Arguments that MindIR's layers share. Each is text where it is an attribute, and a number where it is an input."""

from shapelens.formats.mindir.dtypes import dtype_of_type_id
from shapelens.ir.constants import lift, plain
from shapelens.ir.values import Value
from shapelens.rules.sources import Attr, Computed, Input, Operands, Source
from shapelens.types import DType

_NO_INPUT = 1000


def channels_last(index: int = _NO_INPUT) -> Source:
    return Input(index, "format", "data_format").via(lambda layout: layout in (1, 17, "NHWC", "NDHWC"))


def same_padding(index: int = _NO_INPUT) -> Source:
    return Input(index, "pad_mode", "padding").via(lambda mode: str(mode).lower() in ("1", "same"))


VALID_PADDING = Attr("pad_mode").via(lambda mode: str(mode).lower() in ("2", "valid"))


def last(source: Attr, count: int) -> Source:
    """The spatial part of a list that may begin with the batch and the channels."""
    return source.via(lambda values: values[-count:] if isinstance(values, tuple) else values)


def spatial(name: str, count: int) -> Source:
    """The spatial part of a list that is ordered as the image's own axes."""

    def find(node: Operands) -> Value | None:
        if channels_last().find(node) == lift(True):
            return Attr(name).via(lambda values: values[1:-1]).find(node)
        return last(Attr(name), count).find(node)

    return Computed(find)


def dtype_argument(source: Attr) -> Source:
    def find(node: Operands) -> DType | None:
        found = source.find(node)
        value = None if found is None else plain(found)
        return dtype_of_type_id(value, node.op.version) if isinstance(value, int) else value

    return Computed(find)
