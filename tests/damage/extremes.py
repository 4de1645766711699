"""Small files that ask for endless work. Each function writes one, and gives its path."""

import gzip
import struct
import tarfile
import zipfile

from onnx import TensorProto, helper

from shapelens.formats.mindir.schema import SCHEMA, Kind
from shapelens.formats.wire import field_header
from tests.formats.lite import files as lite
from tests.formats.onnx import files as onnx

HUGE = 2**62


def onnx_text(path, text, domains=()):
    return onnx.save(path, onnx.parsed(text, domains=domains))


def onnx_graph(path, body, x="float[n, 3]"):
    return onnx_text(path, f"g ({x} x) => (float[] y) {{ {body} }}")


def ints(name, *numbers):
    return f"{name} = Constant <value_ints = {list(numbers)}> ()\n"


def scalar(name, number):
    return f"{name} = Constant <value_int = {number}> ()\n"


def steps(count, line):
    """`line` leads from `v{0}` to `v{1}`."""
    return "".join(line.format(at, at + 1) + "\n" for at in range(count))


def onnx_calls(path, depth, body):
    """`body` leads from `a` to `b`, and calls the next function as `d.{}`."""
    head = '<domain: "d", opset_import: ["" : 18, "d" : 1]>'
    functions = [f"{head} f{at} (a) => (b) {{ {body.replace('{}', f'f{at + 1}')} }}" for at in range(depth)]
    last = f"{head} f{depth} (a) => (b) {{ b = Relu(a) }}"
    return onnx_text(path, "\n".join(["g (float[n, 3] x) => (float[] y) { y = d.f0(x) }", *functions, last]), ["d"])


def onnx_loops(path, depth, trips):
    text = f"v{depth + 1} = Concat <axis = 0> (v{depth}, x)"
    for at in range(depth, 0, -1):
        result = f"v{depth + 1}" if at == depth else f"r{at + 1}"
        body = f"b (int64 i{at}, bool c{at}, float[] v{at}) => (bool c{at}, float[] {result}) {{ {text} }}"
        text = f'r{at} = Loop (m, "", v{at - 1}) <body = {body}>'
    return onnx_graph(path, f"{scalar('m', trips)} v0 = Relu(x)\n {text}\n y = Relu(r1)")


def field(number, *parts):
    return field_header(number, len(body := b"".join(parts))) + body


def onnx_branches(path, depth):
    """As bytes, since protobuf's own writer stops at a depth of 100."""
    graph = field(12, field(1, b"x"))
    for at in range(depth):
        name = b"y%d" % at
        arms = [(b"then_branch", graph), (b"else_branch", field(12, field(1, b"x")))]
        attributes = [field(5, field(1, arm), field(6, body)) for arm, body in arms]
        graph = field(1, field(1, b"c"), field(2, name), field(4, b"If"), *attributes) + field(12, field(1, name))
    inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["n"])]
    inputs += [helper.make_tensor_value_info("c", TensorProto.BOOL, [])]
    graph += b"".join(field(11, each.SerializeToString()) for each in inputs)
    path.write_bytes(b"\x08\x0a" + field(7, graph) + field(8, b"\x10\x12"))
    return path


def onnx_sizes(path, *sizes):
    proto = onnx.parsed("g (float[1] x) => (float[] y) { y = Relu(x) }")
    proto.graph.input[0].CopyFrom(helper.make_tensor_value_info("x", TensorProto.FLOAT, sizes))
    return onnx.save(path, proto)


def onnx_weight(path, tensor):
    return onnx.save(path, onnx.holding(tensor))


def mindir(path, *functions, dims=(-1, 3), weights=()):
    """A function is its name, its input, and lines such as `y = Add x x`. A number in a line is a constant."""
    graphs = []
    for name, argument, *lines in functions:
        nodes, numbers = [], {}
        for output, _, op, *inputs in map(str.split, lines):
            for number in (each for each in inputs if each.lstrip("-").isdigit() and each not in numbers):
                numbers[number] = f"{name}.{number}"
                value = SCHEMA["Attr"](name="value", type=Kind.INT64, i=int(number)).SerializeToString()
                nodes.append({"output": [numbers[number]], "op_type": "Constant", "attribute": [value]})
            nodes.append({"output": [output], "op_type": op, "input": [numbers.get(each, each) for each in inputs]})
        graphs.append({"name": name, "input": [{"name": argument}], "node": nodes, "output": [{"name": output}]})
    graphs[0]["input"][0]["tensor"] = [{"dims": dims, "data_type": Kind.FLOAT}]
    graphs[0]["parameter"] = weights
    model = SCHEMA["Model"](ir_version="1.1", model_version="2.10.0", graph=graphs[0], functions=graphs[1:])
    path.write_bytes(model.SerializeToString())
    return path


def mindir_graph(path, lines, **options):
    return mindir(path, ("main", "v0", *lines.strip().splitlines()), **options)


def mindir_calls(path, depth, lines):
    """`lines` lead from `a{0}` on, and call `f{1}`."""
    functions = [(f"f{at}", f"a{at}", *lines.format(at, at + 1).splitlines()) for at in range(depth)]
    return mindir(path, ("main", "x", "y = REF::f0 x"), *functions, (f"f{depth}", "a", "b = ReLU a"))


def mindir_weight(path, **tensor):
    return mindir_graph(path, "y = Add v0 w", weights=[{"name": "w", "data_type": Kind.FLOAT, "dims": [3], **tensor}])


def lite_graph(path, tensors, *nodes):
    return lite.save(path, lite.graph(tensors, list(nodes)))


def lite_with(path, op, *operands, x=(2, 3), **attributes):
    inputs = list(range(len(operands) + 1))
    return lite_graph(
        path, [lite.tensor(*x), *operands, lite.tensor()], lite.node(op, inputs, [len(inputs)], **attributes)
    )


def lite_calls(path, depth, *, to=lambda at: at + 1):
    """Each subgraph doubles its argument's length between two calls of the next."""
    nodes, subgraphs = [], []
    for at in range(depth):
        x, first, y, z, second, result = range(6 * at, 6 * at + 6)
        own = [
            lite.node("PartialFusion", [x], [first], sub_graph_index=to(at)),
            lite.node("Call", [first], [y], is_tail_call=False),
            lite.node("Concat", [y, x], [z]),
            lite.node("PartialFusion", [z], [second], sub_graph_index=to(at)),
            lite.node("Call", [second], [result], is_tail_call=False),
        ]
        members = list(range(len(nodes), len(nodes) + len(own)))
        subgraphs.append({"inputIndices": [x], "outputIndices": [result], "nodeIndices": members})
        nodes += own
    subgraphs.append({"inputIndices": [6 * depth], "outputIndices": [6 * depth + 1], "nodeIndices": [len(nodes)]})
    nodes.append(lite.node("Abs", [6 * depth], [6 * depth + 1]))
    tensors = [lite.tensor(-1, 3)] * (6 * depth + 2)
    return lite.save(path, lite.graph(tensors, nodes, outputs=[5], subGraph=subgraphs))


def sparse_bomb(path):
    values = helper.make_tensor("w", TensorProto.FLOAT, [1], [1])
    proto = onnx.parsed("g (float[1] x) => (float[] y) { y = Add(x, w) }")
    at = TensorProto(data_type=TensorProto.INT64, dims=[1], raw_data=struct.pack("<q", 0))
    proto.graph.sparse_initializer.append(helper.make_sparse_tensor(values, at, [2**20, 2**20]))
    return onnx.save(path, proto)


def swarm(path, version, *numbers):
    """Three million empty messages in the field that `numbers` lead to, a few hundred in each place."""
    encoded = field(numbers[-1]) * 400
    for number in reversed(numbers[:-1]):
        encoded = field(number, encoded)
    path.write_bytes(version + field(7) + encoded * 7500)
    return path


def zip_of_entries(path, count, size):
    """The index lists one file many times."""
    whole = zipped(path, "m", bytes(size), zipfile.ZIP_STORED).read_bytes()
    start, end = whole.index(b"PK\1\2"), whole.index(b"PK\5\6")
    index = whole[start:end] * count
    path.write_bytes(whole[:start] + index + whole[end : end + 12] + struct.pack("<II", len(index), start) + bytes(2))
    return path


def tar_of(path, kind, content, then=b"", times=1, records=None):
    """One member, and `then` many times."""
    header = tarfile.TarInfo("m")
    header.type, header.size, header.pax_headers = kind, len(content), records or {}
    head = bytearray(header.tobuf())
    if kind == tarfile.GNUTYPE_SPARSE:
        head[482] = 1  # The map goes on in the next block.
        head[148:156] = b"%06o\0 " % tarfile.calc_chksums(head)[0]
    path.write_bytes(gzip.compress(head + content + bytes(-len(content) % 512)) + gzip.compress(then) * times)
    return path


def zipped(path, name, data=b"", method=zipfile.ZIP_DEFLATED, stated_size=None):
    with zipfile.ZipFile(path, "w", method) as archive:
        archive.writestr(name, data)
        archive.infolist()[0].file_size = stated_size or len(data)
    return path


def tarred(path, name, *, kind=tarfile.REGTYPE, size=0, link=""):
    """One header, and then 2 GiB of zeros in 2 MB."""
    member = tarfile.TarInfo(name)
    member.type, member.size, member.linkname = kind, size, link
    zeros = gzip.compress(bytes(1 << 20))
    path.write_bytes(gzip.compress(member.tobuf(tarfile.GNU_FORMAT)) + zeros * (2048 if size else 1))
    return path
