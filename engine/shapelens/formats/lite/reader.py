"""Reads a .ms file into the IR. A value's name is its tensor's index as text."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from shapelens.errors import ModelFileError
from shapelens.formats.beside import DataFiles
from shapelens.formats.lazy import LazyMapping
from shapelens.formats.lite import tensors
from shapelens.formats.lite.buffer import Buffer, Damaged, opened
from shapelens.formats.lite.dtypes import TENSOR_LIST
from shapelens.formats.lite.jumps import CLOSURE_OPERATORS, lower_jumps
from shapelens.formats.lite.operators import TABLE
from shapelens.formats.lite.schema import IDENTIFIER, OPERATORS, enum_name, fields_of, pointers_of
from shapelens.formats.lite.tensors import StoredTensor
from shapelens.formats.order import in_dependency_order
from shapelens.formats.wire import MAX_NODES, too_many_nodes
from shapelens.ir.data import Weight
from shapelens.ir.graph import CALL, Declared, Function, Model, Node, Operator

# How many of an operator's leading inputs it overwrites.
_UPDATES = {"Assign": 1, "AssignAdd": 1, "ApplyMomentum": 2, "SGD": 1, "Adam": 3, "AdamWeightDecay": 3}


def read(path: Path) -> Model:
    with opened(path) as buffer:
        if buffer.data[4:8] != IDENTIFIER:
            raise _obsolete(path, buffer)
        try:
            return _Reader(path, buffer).model()
        except IndexError as error:
            raise Damaged("it refers to a tensor, node or subgraph that it does not hold") from error


def _obsolete(path: Path, buffer: Buffer) -> ModelFileError:
    version = buffer.text(buffer.fields("MetaGraph", buffer.root)[1])[:60]
    version = version or ("MindSpore Lite 1.1" if buffer.data[4:8] == b"MSL1" else "MindSpore Lite 1.0 or earlier")
    return ModelFileError(
        f"{path.name} was written by {version}, whose obsolete operator numbering today's runtimes refuse too; "
        "convert the source model again with converter_lite 1.2 or later."
    )


class _Reader:
    def __init__(self, path: Path, buffer: Buffer) -> None:
        self.path = path.absolute()
        self.buffer = buffer
        self.data_files = DataFiles(path)
        self.operators: dict[object, Operator] = {}
        self.graph = dict(
            zip((field.name for field in fields_of("MetaGraph")), buffer.fields("MetaGraph", buffer.root), strict=True)
        )
        if self.graph["obfuscate"] or buffer.length(self.graph["obfMetaData"]):
            raise ModelFileError(f"{path.name} is obfuscated, so its operators are scrambled; use the original model.")
        if buffer.length(self.graph["nodes"], 4) > MAX_NODES:
            raise too_many_nodes(path)
        tables = buffer.tables(self.graph["allTensors"])
        self.names = list(map(str, range(len(tables))))
        self.tensors = {
            name: StoredTensor._make(buffer.fields("Tensor", at)) for name, at in zip(self.names, tables, strict=True)
        }
        self.labels = {name: buffer.text(tensor.name) or f"tensor {name}" for name, tensor in self.tensors.items()}
        self.subgraphs = [buffer.fields("SubGraph", at) for at in buffer.tables(self.graph["subGraph"])]
        self.function_names = [f"subgraph_{index}" for index in range(len(self.subgraphs) or 1)]

    def model(self) -> Model:
        functions = self.functions([self.node(at) for at in self.buffer.tables(self.graph["nodes"])])
        main = functions[self.function_names[0]]
        results = self.values(self.graph["outputIndex"])
        lower_jumps(functions, main, results)
        labels = self.labels
        if len(results) == len(main.outputs):
            labels.update(zip(main.outputs, [labels[name] for name in results], strict=True))
        model = Model("lite", TABLE, main, functions, label=lambda name: labels.get(name, name))
        self.add_constants(model)
        model.declared = self.declared(model, results)
        model.quantisation = self.quantisation(model)
        model.metadata = self.metadata()
        model.files = (self.path, *self.data_files.found)
        model.missing_files = tuple(self.data_files.missing)
        return model

    def metadata(self) -> dict[str, str]:
        metadata = {
            "producer": self.buffer.text(self.graph["version"]) or "MindSpore Lite",
            "format_version": IDENTIFIER.decode(),
            "name": self.buffer.text(self.graph["name"]),
            # TF is the enum's default, which converters also leave when they say nothing.
            "converted_from": enum_name("Framework", self.graph["fmkType"]) if self.graph["fmkType"] else "",
        }
        return {key: text for key, text in metadata.items() if text}

    def values(self, at: int) -> tuple[str, ...]:
        return tuple(map(self.names.__getitem__, self.buffer.numbers(at)))

    def node(self, at: int) -> Node:
        name_at, _, primitive, inputs_at, outputs_at, _, _ = self.buffer.fields("CNode", at)
        name = self.buffer.text(name_at)
        if not primitive:
            raise Damaged(f'node "{name}" has no operator')
        op = self.operator(*self.buffer.fields("Primitive", primitive))
        inputs = self.values(inputs_at)
        if op.name == "PartialFusion":
            index = op.attributes["sub_graph_index"]
            if index < 0:
                raise IndexError(index)
            inputs = (self.function_names[index], *inputs)
        return Node(name, op, inputs, self.values(outputs_at), name.rpartition("/")[0].strip("/"))

    def operator(self, tag: int, at: int) -> Operator:
        name = OPERATORS.get(tag)
        fields = fields_of(name) if name else ()
        values: list[Any] = self.buffer.fields(name, at) if name and fields and at else [f.default for f in fields]
        for slot, kind in pointers_of(name) if name else ():
            values[slot] = self.attribute(kind, values[slot]) if values[slot] else None
        key = tag, *values
        op = self.operators.get(key)
        if op is None:
            attributes: dict[str, Any] = {
                field.name: enum_name(field.enum, value) if field.enum else value
                for field, value in zip(fields, values, strict=True)
                if value is not None
            }
            if "attr" in attributes:
                attributes["attr"] = dict(attributes["attr"])
            op = self.operators[key] = Operator(name or f"Operator{tag}", attributes)
        return op

    def attribute(self, kind: str, at: int) -> Any:
        value = self.buffer.value(kind, at)
        if kind == "Vec2D":
            return tuple(row.get("data", ()) for row in value.get("data", ()))
        if kind == "[Attribute]":
            return tuple((entry.get("name", ""), entry.get("data", b"")) for entry in value)
        return value

    def functions(self, nodes: list[Node]) -> dict[str, Function]:
        if self.subgraphs:
            functions = []
            for name, (label, inputs, outputs, members, _) in zip(self.function_names, self.subgraphs, strict=True):
                self.labels[name] = self.buffer.text(label) or name
                members = [nodes[index] for index in self.buffer.numbers(members)]
                functions.append(Function(name, self.values(inputs), members, self.values(outputs)))
        else:
            functions = [Function(self.function_names[0], (), nodes, ())]
        functions[0].inputs = self.values(self.graph["inputIndex"]) or functions[0].inputs
        for function in functions:
            function.nodes = in_dependency_order(function.nodes)
        if not nodes:
            raise Damaged("it has no nodes")
        return {function.name: function for function in functions}

    def add_constants(self, model: Model) -> None:
        """A constant is a tensor that is read and that nothing defines; `nodeType` does not tell."""
        defined = [name for function in model.functions.values() for name in function.inputs]
        defined += [name for node in model.nodes() for name in node.outputs]
        known = {*defined, *model.functions}
        if len(known) < len(defined) + len(model.functions):
            raise Damaged("a tensor is computed in two places")
        read = [name for node in model.nodes() for name in node.inputs]
        read += [name for function in model.functions.values() for name in function.outputs]
        updaters = [node for node in model.nodes() if node.op.name in _UPDATES]
        updated = {name for node in updaters for name in node.inputs[: _UPDATES[node.op.name]]}
        lists = []
        for name in dict.fromkeys(read):
            if name in known:
                continue
            tensor = self.tensors[name]
            if tensor.data_type == TENSOR_LIST:
                lists.append(Node(self.labels[name], Operator("TensorList"), (), (name,)))
            else:
                data = tensors.constant_data(self.buffer, tensor, self.path, self.data_files)
                model.weights[name] = Weight(name, data, name in updated, tensors.layout_of(tensor, len(data.shape)))
        model.main.nodes[:0] = lists

    def declared(self, model: Model, results: tuple[str, ...]) -> dict[str, Declared]:
        """Closures and the outputs of jumps are stored as float32 tensors, which they are not."""
        declared = {name: tensors.declared_input(self.buffer, self.tensors[name]) for name in model.main.inputs}
        shared: dict[tuple[int, tuple[int, ...]], Declared] = {}
        for node in model.nodes():
            if node.op.name in CLOSURE_OPERATORS:
                continue
            is_jump = node.op.name == CALL and node.op.attributes["is_tail_call"]
            for name in node.outputs:
                if is_jump and name not in results:
                    continue
                tensor = self.tensors[name]
                if tensor.data_type == TENSOR_LIST:
                    declared[name] = tensors.declared_list(self.buffer.blob(tensor.data))
                    continue
                key = tensor.data_type, tensors.dims_of(self.buffer, tensor) if tensor.dims else ()
                declared[name] = shared.get(key) or shared.setdefault(key, tensors.declared_result(*key))
        return declared

    def quantisation(self, model: Model) -> LazyMapping[Any, Any]:
        quantised = {
            name: tensor.quant_params
            for name, tensor in self.tensors.items()
            if tensor.quant_params and tensors.is_quantised(self.buffer, tensor)
        }
        axes = {
            name: tensors.channel_axis(node, position, model.weights[name].data.shape)
            for node in (model.nodes() if quantised else ())
            for position, name in enumerate(node.inputs)
            if name in quantised and name in model.weights
        }
        sources = {name: (self.path, at, axes.get(name, 0)) for name, at in quantised.items()}
        return LazyMapping(sources, tensors.read_quantisation)
