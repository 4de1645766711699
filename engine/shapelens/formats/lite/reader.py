"""Reads a .ms file into the IR. A value's name is its tensor's index as text."""

from __future__ import annotations

from itertools import chain
from pathlib import Path
from typing import TypeVar

from shapelens.errors import ModelFileError
from shapelens.formats.beside import DataFiles
from shapelens.formats.limits import MAX_NODES, too_many_nodes
from shapelens.formats.lite import tensors
from shapelens.formats.lite.buffer import Buffer, Damaged, Tables, opened
from shapelens.formats.lite.dtypes import TENSOR_LIST
from shapelens.formats.lite.jumps import CLOSURE_OPERATORS, lower_jumps
from shapelens.formats.lite.operators import TABLE
from shapelens.formats.lite.primitives import operators_at
from shapelens.formats.lite.quantisation import mark_dynamic, mark_widened, quantisations
from shapelens.formats.lite.schema import IDENTIFIER, enum_name
from shapelens.formats.order import in_dependency_order, order_closures
from shapelens.ir.data import Weight
from shapelens.ir.graph import CALL, Declared, Function, Model, Node, Operator

T = TypeVar("T")

MAX_TENSORS = 2 * MAX_NODES

# How many of an operator's leading inputs it overwrites.
_UPDATES = {"Assign": 1, "AssignAdd": 1, "ApplyMomentum": 2, "SGD": 1, "Adam": 3, "AdamWeightDecay": 3}


def read(path: Path) -> Model:
    with opened(path) as buffer:
        if buffer.data[4:8] != IDENTIFIER:
            raise _obsolete(path, buffer)
        return _Reader(path, buffer).model()


def _obsolete(path: Path, buffer: Buffer) -> ModelFileError:
    version = Tables(buffer, "MetaGraph", [buffer.words[0]]).values("version")[0][:60]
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
        self.graph = buffer.graph
        if self.graph["obfuscate"] or buffer.length(self.graph["obfMetaData"]):
            raise ModelFileError(f"{path.name} is obfuscated, so its operators are scrambled; use the original model.")
        if buffer.length(self.graph["nodes"], 4) + buffer.length(self.graph["subGraph"], 4) > MAX_NODES:
            raise too_many_nodes(path)
        if buffer.length(self.graph["allTensors"], 4) > MAX_TENSORS:
            raise ModelFileError(f"{path.name} has more than the limit of {MAX_TENSORS:,} tensors; export it in parts.")
        tables = tensors.all_tensors(buffer)
        self.names = list(map(str, range(len(tables.positions))))
        self.tensors = dict(zip(self.names, tensors.stored_tensors(buffer, tables), strict=True))
        self.labels = {
            name: label or f"tensor {name}" for name, label in zip(self.names, tables.values("name"), strict=True)
        }
        self.subgraphs = Tables(buffer, "SubGraph", buffer.items(self.graph["subGraph"]))
        self.function_names = [f"subgraph_{index}" for index in range(len(self.subgraphs.positions) or 1)]

    def model(self) -> Model:
        inputs, results = self.named(self.buffer.values("[u32]", [self.graph["inputIndex"], self.graph["outputIndex"]]))
        functions = self.functions(self.nodes(), inputs)
        main = functions[self.function_names[0]]
        lower_jumps(functions, main, results)
        labels = self.labels
        if len(results) == len(main.outputs):
            labels.update(zip(main.outputs, [labels[name] for name in results], strict=True))
        model = Model("lite", TABLE, main, functions, label=lambda name: labels.get(name, name))
        self.add_constants(model)
        if len(functions) > 1:
            order_closures(functions, model.weights)
        model.declared = self.declared(model, results)
        model.metadata = self.metadata()
        model.files = (self.path, *self.data_files.found)
        model.missing_files = tuple(self.data_files.missing)
        model.quantisation = quantisations(model, self.tensors)
        mark_widened(model, self.tensors)
        return model

    def metadata(self) -> dict[str, str]:
        metadata = {
            "producer": self.buffer.value("str", self.graph["version"]) or "MindSpore Lite",
            "format_version": IDENTIFIER.decode(),
            "name": self.buffer.value("str", self.graph["name"]),
            # TF is the enum's default, which converters also leave when they say nothing.
            "converted_from": enum_name("Framework", self.graph["fmkType"]) if self.graph["fmkType"] else "",
        }
        return {key: text for key, text in metadata.items() if text}

    def named(self, vectors: list[tuple[int, ...]]) -> list[tuple[str, ...]]:
        return _picked(self.names, vectors, "tensor")

    def nodes(self) -> list[Node]:
        tables = Tables(self.buffer, "CNode", self.buffer.items(self.graph["nodes"]))
        names, primitives = tables.values("name"), tables.column("primitive")
        if not names:
            raise Damaged("it has no nodes")
        if not all(primitives):
            raise Damaged(f'node "{names[primitives.index(0)]}" has no operator')
        inputs, outputs = self.named(tables.values("inputIndex")), self.named(tables.values("outputIndex"))
        scopes = [name.rpartition("/")[0].strip("/") for name in names]
        nodes = list(map(Node, names, operators_at(self.buffer, primitives), inputs, outputs, scopes))
        mark_dynamic(nodes, tables.column("quantType"))
        for node in [node for node in nodes if node.op.name == "PartialFusion"]:
            if not 0 <= (index := node.op.attributes["sub_graph_index"]) < len(self.function_names):
                raise Damaged("it refers to a subgraph that it does not hold")
            node.inputs = (self.function_names[index], *node.inputs)
        return nodes

    def functions(self, nodes: list[Node], main_inputs: tuple[str, ...]) -> dict[str, Function]:
        subgraphs, names = self.subgraphs, self.function_names
        if subgraphs.positions:
            labels, indices = subgraphs.values("name"), subgraphs.values("nodeIndices")
            self.labels.update((name, label or name) for name, label in zip(names, labels, strict=True))
            if len(set(chain(*indices))) < sum(map(len, indices)):
                raise Damaged("a node is listed twice")
            inputs, outputs = (self.named(subgraphs.values(field)) for field in ("inputIndices", "outputIndices"))
            functions = list(map(Function, names, inputs, map(list, _picked(nodes, indices, "node")), outputs))
        else:
            functions = [Function(names[0], (), nodes, ())]
        functions[0].inputs = main_inputs or functions[0].inputs
        for function in functions:
            function.nodes = in_dependency_order(function.nodes)
        return dict(zip(names, functions, strict=True))

    def add_constants(self, model: Model) -> None:
        """A constant is a tensor that is read and that nothing defines; `nodeType` does not tell."""
        nodes = list(model.nodes())
        defined = [name for function in model.functions.values() for name in function.inputs]
        defined += [name for node in nodes for name in node.outputs]
        known = {*defined, *model.functions}
        if len(known) < len(defined) + len(model.functions):
            raise Damaged("a tensor is computed in two places")
        read = [name for node in nodes for name in node.inputs if name not in known]
        read += [name for function in model.functions.values() for name in function.outputs if name not in known]
        updaters = [node for node in nodes if node.op.name in _UPDATES]
        updated = {name for node in updaters for name in node.inputs[: _UPDATES[node.op.name]]}
        lists = []
        for name in dict.fromkeys(read):
            tensor = self.tensors[name]
            if tensor.data_type == TENSOR_LIST:
                lists.append(Node(self.labels[name], Operator("TensorList"), (), (name,)))
            else:
                data = tensors.constant_data(self.buffer, tensor, self.path, self.data_files)
                model.weights[name] = Weight(name, data, name in updated, tensor.layout)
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
                    declared[name] = tensors.declared_list(self.buffer.blob(tensor.data_at))
                    continue
                key = tensor.data_type, tensor.dims
                declared[name] = shared.get(key) or shared.setdefault(key, tensors.declared_result(*key))
        return declared


def _picked(items: list[T], vectors: list[tuple[int, ...]], what: str) -> list[tuple[T, ...]]:
    pick = items.__getitem__
    try:
        return [(items[vector[0]],) if len(vector) == 1 else tuple(map(pick, vector)) for vector in vectors]
    except IndexError:
        raise Damaged(f"it refers to a {what} that it does not hold") from None
