"""The kinds of type, and which takes in which."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

from shapelens.errors import ShapelensError

MAX_NESTING = 64

TypeId: TypeAlias = str
"""A type's family, such as `Tensor` for every tensor type. Files number these differently, so ids are not numbers."""

_BY_ID: dict[TypeId, Type] = {}


class InvalidType(ShapelensError, ValueError):
    """Text, an id or a composition that is no type."""


class Type:
    """A type without parts. Each exists once, so it is compared by identity."""

    __slots__ = ("depth", "id", "is_generic", "parent")

    def __init__(self, id: TypeId, parent: Type | None = None, *, generic: bool = False) -> None:
        self.id = id
        self.parent = parent
        self.is_generic = generic
        self.depth = 0
        _BY_ID[id] = self

    def __repr__(self) -> str:
        return self.id

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        return type_of_id, (self.id,)


class Family(Type):
    """A generic type that takes parts: `TUPLE[INT32, TENSOR[FLOAT32]]`. A function's last part is its result."""

    __slots__ = ("fewest", "most")

    def __init__(self, id: TypeId, parent: Type, fewest: int, most: int | None) -> None:
        super().__init__(id, parent, generic=True)
        self.fewest = fewest
        self.most = most

    def __getitem__(self, parts: Type | Iterable[Type]) -> Compound:
        return Compound(self, (parts,) if isinstance(parts, Type) else tuple(parts))


class Compound(Type):
    """A family with its parts, equal to another only if every part is."""

    __slots__ = ("parts",)

    def __init__(self, family: Family, parts: tuple[Type, ...]) -> None:
        if len(parts) < family.fewest or (family.most is not None and len(parts) > family.most):
            raise InvalidType(f"{family} cannot be made of {len(parts)} types.")
        self.id = family.id
        self.parent = family
        self.parts = parts
        self.is_generic = any(part.is_generic for part in parts)
        self.depth = 1 + max((part.depth for part in parts), default=0)
        if self.depth > MAX_NESTING:
            raise InvalidType(f"Types nest at most {MAX_NESTING} deep.")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Compound) and self.parent is other.parent and self.parts == other.parts

    def __hash__(self) -> int:
        return hash((self.id, self.parts))

    def __repr__(self) -> str:
        texts = [repr(part) for part in self.parts]
        if self.parent is FUNCTION:
            return f"{self.id}[({','.join(texts[:-1])}) {texts[-1]}]"
        return f"{self.id}[{','.join(texts)}]"

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        return Compound, (self.parent, self.parts)


def type_of_id(id: TypeId) -> Type:
    try:
        return _BY_ID[id]
    except KeyError:
        raise InvalidType(f"There is no type named {id!r}.") from None


def is_subtype(member: Type, base: Type) -> bool:
    """A generic type takes in its members, part by part, and a specific one only itself. UNKNOWN is in nothing."""
    if member is UNKNOWN:
        return False
    if isinstance(base, Compound):
        return (
            isinstance(member, Compound)
            and member.parent is base.parent
            and len(member.parts) == len(base.parts)
            and all(map(is_subtype, member.parts, base.parts))
        )
    ancestor: Type | None = member
    while ancestor is not None and ancestor is not base:
        ancestor = ancestor.parent
    return ancestor is base


UNKNOWN = Type("Unknown")
ANYTHING = Type("Anything", generic=True)
PROBLEM = Type("Problem", ANYTHING)
NONE = Type("None", ANYTHING)
NULL = Type("Null", ANYTHING)
ELLIPSIS = Type("Ellipsis", ANYTHING)
EXTERNAL = Type("External", ANYTHING)
TYPE_TYPE = Type("TypeType", ANYTHING)

OBJECT = Type("Object", ANYTHING, generic=True)
SLICE = Type("Slice", OBJECT)
DICTIONARY = Type("Dictionary", OBJECT)
KEYWORD = Type("Keyword", OBJECT)
ENV = Type("EnvType", OBJECT)
REF_KEY = Type("RefKeyType", OBJECT)
SYMBOLIC_KEY = Type("SymbolicKeyType", OBJECT)

MONAD = Type("Monad", OBJECT, generic=True)
U_MONAD = Type("UMonad", MONAD)
IO_MONAD = Type("IOMonad", MONAD)

NUMBER = Type("Number", OBJECT, generic=True)
INT = Type("Int", NUMBER, generic=True)
UINT = Type("UInt", NUMBER, generic=True)
FLOAT = Type("Float", NUMBER, generic=True)
COMPLEX = Type("Complex", NUMBER, generic=True)

TENSOR = Family("Tensor", OBJECT, 1, 1)
REF = Family("Ref", OBJECT, 1, 1)
ROW_TENSOR = Family("RowTensor", OBJECT, 1, 1)
SPARSE_TENSOR = Family("SparseTensor", OBJECT, 1, 1)
UNDETERMINED = Family("Undetermined", OBJECT, 1, 1)
LIST = Family("List", OBJECT, 0, None)
TUPLE = Family("Tuple", OBJECT, 0, None)
FUNCTION = Family("Function", OBJECT, 1, None)
