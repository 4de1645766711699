"""Says what differs between two matched nodes."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import zip_longest

from shapelens.analysis.wording import node_name
from shapelens.comparison.contents import Files, attributes_of, frozen
from shapelens.comparison.graph import FUNCTION, OUTPUT, PARAMETER, Edge, Fixed, Operand, Vertex, is_learnt
from shapelens.comparison.result import Aspect, Detail, Distance, Kind, NodeChange
from shapelens.comparison.spelling import spell, type_text
from shapelens.comparison.view import Restored, View
from shapelens.errors import ModelFileError
from shapelens.ir.data import TensorData
from shapelens.ir.graph import Attribute, Operator
from shapelens.rules.math.arithmetic import apply
from shapelens.rules.math.elements import ADD, MULTIPLY

_SHOWN_AS = {OUTPUT: "Output", FUNCTION: "Function", PARAMETER: "Parameter"}


class Inspector:
    def __init__(self, before: View, after: View, files: Files) -> None:
        self.files = files
        self.before = before
        self.after = after
        self.uncompared: set[str] = set()
        """The weights that one of the models has no values for."""
        self._attributes: dict[tuple[Operator, Operator], list[Detail]] = {}
        self._constants: dict[tuple[int, int], Detail | None] = {}

    def change(self, kind: Kind, old: Vertex | None, new: Vertex | None, details: list[Detail]) -> NodeChange:
        shown, view = (new, self.after) if new else (old, self.before)
        assert shown is not None
        before = self.before.keys.get(old.key, old.key) if old else None
        after = self.after.keys.get(new.key, new.key) if new else None
        op = _SHOWN_AS.get(shown.op, shown.op)
        return NodeChange(kind, op, name_of(shown, view), shown.scope, before, after, tuple(details))

    def details(self, old: Vertex, new: Vertex) -> list[Detail]:
        found: list[Detail] = []
        precisions = self.before.computes_in.get(old.node), self.after.computes_in.get(new.node)
        if old.node and new.node and old.form != new.form:
            found += self.operators(old.node.op, new.node.op)
            if any(precisions):
                # Quantised operators have attributes of their own.
                found = [detail for detail in found if None not in (detail.before, detail.after)]
        olds, news = (old.operands, new.operands) if len(old.operands) == len(new.operands) else _kept(old, new)
        if old.op == new.op and self._commutes(new) and _are_crossed(olds, news):
            olds = olds[::-1]
        for position, (one, other) in enumerate(zip_longest(olds, news)):
            if type(one) is Edge and type(other) is Edge:
                if one.source.partner is other.source and one.path == other.path:
                    continue
                # A source that was added or removed is a change of its own, which explains this one.
                if not (one.source.partner and other.source.partner):
                    continue
            if detail := self.operand(position, one, other):
                found.append(detail)
        if old.op != new.op:
            # Another operator has other operands, and listing them says nothing more.
            found = [each for each in found if each.aspect in ("operator", "precision") or each.distance]
        if precisions[0] != precisions[1] and all(detail.aspect != "precision" for detail in found):
            found.append(Detail("precision", "", precisions[0] or "float", precisions[1] or "float"))
        if old.node and new.node and self.before.model.quantisation and self.after.model.quantisation:
            found += self.output_scales(old.node.outputs, new.node.outputs)
        return found

    def _commutes(self, vertex: Vertex) -> bool:
        row = self.after.model.operators.find(vertex.node.op) if vertex.node else None
        return row is not None and row.rule is apply and row.arguments.get("operation") in (ADD, MULTIPLY)

    def operators(self, old: Operator, new: Operator) -> list[Detail]:
        if old.name != new.name:
            return [Detail("operator", "", old.name, new.name)]
        if (old, new) not in self._attributes:
            one, other = attributes_of(self.before.model, old), attributes_of(self.after.model, new)
            shown = {**old.attributes, **one}, {**new.attributes, **other}
            self._attributes[old, new] = [
                Detail("attribute", name, _attribute_text(shown[0], name), _attribute_text(shown[1], name))
                for name in {**one, **other}
                if (name in one, frozen(one.get(name))) != (name in other, frozen(other.get(name)))
            ]
            if old.domain != new.domain:
                self._attributes[old, new].append(Detail("attribute", "domain", old.domain, new.domain))
        return self._attributes[old, new]

    def output_scales(self, olds: tuple[str, ...], news: tuple[str, ...]) -> Iterator[Detail]:
        for old, new in zip(olds, news, strict=False):
            one, other = self.before.model.quantisation.get(old), self.after.model.quantisation.get(new)
            if one and other and one != other:
                texts = (f"scale {spell(q.scales)}, zero point {spell(q.zero_points)}" for q in (one, other))
                yield Detail("attribute", "output quantisation", next(texts), next(texts))

    def operand(self, position: int, old: Operand, new: Operand) -> Detail | None:
        if isinstance(old, Fixed) and isinstance(new, Fixed):
            key = id(old), id(new)
            if key not in self._constants:
                self._constants[key] = self.constants(old, new)
            detail = self._constants[key]
            return detail if detail is None or detail.name else detail._replace(name=f"input {position}")
        if old is None and new is None:
            return None
        aspect: Aspect = "constant" if isinstance(old, Fixed) or isinstance(new, Fixed) else "wiring"
        texts = _operand_text(old, self.before, aspect), _operand_text(new, self.after, aspect)
        return Detail(aspect, f"input {position}", *texts)

    def constants(self, old: Fixed, new: Fixed) -> Detail | None:
        one, other = old.value, new.value
        if not (isinstance(one, TensorData) and isinstance(other, TensorData)):
            return None if old.exact == new.exact else Detail("constant", "", spell(one), spell(other))
        is_weight = is_learnt(one) or is_learnt(other)
        name = label_of(new.weight.name, self.after) if new.weight and is_weight else ""
        aspect: Aspect = "weight" if is_weight else "constant"
        if one.shape != other.shape:
            texts = [type_text(data.dtype, data.shape) if is_weight else spell(data) for data in (one, other)]
            return Detail(aspect, name, texts[0], texts[1])
        restored = _restored(old, self.before), _restored(new, self.after)
        if not any(restored) and one.content is not None and self.files.same_bytes(one, other):
            return None
        # Integers whose scale was not found cannot be measured against floats.
        are_reals = [
            bool(found or (data.dtype and data.dtype.is_float))
            for found, data in zip(restored, (one, other), strict=True)
        ]
        moved = self.distance(old, new, name) if are_reals[0] == are_reals[1] else None
        precisions = precision_of(old, self.before), precision_of(new, self.after)
        if precisions[0] != precisions[1]:
            is_numeric = is_weight or all(data.dtype and data.dtype.is_float for data in (one, other))
            return Detail("precision" if is_numeric else aspect, name, *precisions, moved)
        if moved is None:
            has_values = one.content is not None and other.content is not None
            if not has_values or self.files.same_bytes(one, other):
                return None
        elif not moved.share:
            return None
        texts = [type_text(data.dtype, data.shape) if is_weight else spell(data) for data in (one, other)]
        return Detail(aspect, name, texts[0], texts[1], moved if is_weight or texts[0] == texts[1] else None)

    def distance(self, old: Fixed, new: Fixed, name: str) -> Distance | None:
        from shapelens.comparison.values import distance, steps

        try:
            return distance(
                steps(self.before.model, old.weight or old.value, _restored(old, self.before)),
                steps(self.after.model, new.weight or new.value, _restored(new, self.after)),
            )
        except (ModelFileError, ValueError, IndexError):
            # NumPy raises the last two where scales do not fit their weight.
            self.uncompared.add(name)
            return None


def name_of(vertex: Vertex, view: View) -> str:
    return node_name(view.model, vertex.node) if vertex.node and vertex.node.name else label_of(vertex.key, view)


def label_of(name: str, view: View) -> str:
    return view.model.label(view.keys.get(name, name))


def precision_of(constant: Fixed, view: View) -> str:
    if restored := _restored(constant, view):
        return restored.precision
    return str(constant.value.dtype.name) if constant.value.dtype else "unknown"


def _restored(constant: Fixed, view: View) -> Restored | None:
    return view.restored.get(constant.weight.name) if constant.weight else None


def _kept(old: Vertex, new: Vertex) -> list[list[Operand]]:
    """Where the number of operands differs, those that come from added or removed nodes are left out."""
    return [
        [operand for operand in vertex.operands if not isinstance(operand, Edge) or operand.source.partner]
        for vertex in (old, new)
    ]


def _are_crossed(olds: list[Operand], news: list[Operand]) -> bool:
    """Whether two operands only changed places, as a bias does from one exporter to another."""

    def fits(old: Operand, new: Operand) -> bool:
        if isinstance(old, Edge) and isinstance(new, Edge):
            return old.source.partner is new.source and old.path == new.path
        return type(old) is type(new)

    return len(olds) == len(news) == 2 and all(map(fits, olds[::-1], news)) and not all(map(fits, olds, news))


def _attribute_text(attributes: dict[str, Attribute], name: str) -> str | None:
    return spell(attributes[name]) if name in attributes else None


def _operand_text(operand: Operand, view: View, aspect: Aspect) -> str | None:
    if isinstance(operand, Edge) and operand.source.node and aspect == "constant":
        # The node's name would keep the same fold in each layer from being one line.
        return f"computed by {operand.source.op}"
    if isinstance(operand, Edge):
        return name_of(operand.source, view) + "".join(f"#{index}" for index in operand.path if any(operand.path))
    return None if operand is None else spell(operand.value)
