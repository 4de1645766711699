"""The element types of tensors."""

from __future__ import annotations

from shapelens.types.lattice import COMPLEX, FLOAT, INT, NUMBER, OBJECT, UINT, InvalidType, Type, TypeId

_BY_NAME: dict[str, DType] = {}


class DType(Type):
    """`name` is NumPy's, or that of `ml_dtypes` where NumPy has none. A string has no fixed width, so 0 `bits`."""

    __slots__ = ("bits", "is_bool", "is_complex", "is_float", "is_integer", "is_signed", "name")

    def __init__(self, id: TypeId, parent: Type, bits: int, *, name: str = "", unsigned: bool = False) -> None:
        super().__init__(id, parent)
        self.name = name or id.lower()
        self.bits = bits
        self.is_bool = parent is NUMBER
        self.is_integer = parent in (INT, UINT)
        self.is_float = parent is FLOAT
        self.is_complex = parent is COMPLEX
        self.is_signed = parent in (INT, FLOAT, COMPLEX) and not unsigned
        _BY_NAME[self.name] = self

    def bytes_for(self, count: int) -> int:
        """The size of `count` packed elements."""
        return (count * self.bits + 7) // 8


def dtype_named(name: str) -> DType:
    try:
        return _BY_NAME[name]
    except KeyError:
        raise InvalidType(f"There is no element type named {name!r}.") from None


BOOL = DType("Bool", NUMBER, 8)
INT2, INT4, INT8, INT16, INT32, INT64 = (DType(f"Int{bits}", INT, bits) for bits in (2, 4, 8, 16, 32, 64))
UINT2, UINT4, UINT8, UINT16, UINT32, UINT64 = (DType(f"UInt{bits}", UINT, bits) for bits in (2, 4, 8, 16, 32, 64))
FLOAT16, FLOAT32, FLOAT64 = (DType(f"Float{bits}", FLOAT, bits) for bits in (16, 32, 64))
BFLOAT16 = DType("BFloat16", FLOAT, 16)
FLOAT8_E4M3FN = DType("Float8E4M3FN", FLOAT, 8, name="float8_e4m3fn")
FLOAT8_E4M3FNUZ = DType("Float8E4M3FNUZ", FLOAT, 8, name="float8_e4m3fnuz")
FLOAT8_E5M2 = DType("Float8E5M2", FLOAT, 8, name="float8_e5m2")
FLOAT8_E5M2FNUZ = DType("Float8E5M2FNUZ", FLOAT, 8, name="float8_e5m2fnuz")
FLOAT8_E8M0 = DType("Float8E8M0", FLOAT, 8, name="float8_e8m0fnu", unsigned=True)
HIFLOAT8 = DType("HiFloat8", FLOAT, 8)
FLOAT6_E2M3 = DType("Float6E2M3", FLOAT, 6, name="float6_e2m3fn")
FLOAT6_E3M2 = DType("Float6E3M2", FLOAT, 6, name="float6_e3m2fn")
FLOAT4_E2M1 = DType("Float4E2M1", FLOAT, 4, name="float4_e2m1fn")
COMPLEX64, COMPLEX128 = (DType(f"Complex{bits}", COMPLEX, bits) for bits in (64, 128))
STRING = DType("String", OBJECT, 0)

DTYPES = tuple(_BY_NAME.values())
