"""Each extreme file gets a refusal or an honest answer from the command, under caps on memory and time."""

import tarfile
import zipfile

import pytest
from onnx import TensorProto, load

import shapelens
from shapelens.analysis import memory
from shapelens.formats.mindir.schema import SCHEMA as MINDIR
from shapelens.ir import closures
from shapelens.request import Request
from tests.damage import extremes as make
from tests.damage.commands import run, run_capped
from tests.damage.extremes import HUGE, ints, scalar, steps
from tests.formats.lite import files as lite
from tests.formats.onnx.files import external, floats, parsed, save
from tests.models import model_path

REFUSED, REJECTED, ANSWERED = 2, 1, 0
OUTSIDE = {"location": "../w", "length": 12}
THREE = [lite.tensor(2, nodeType=2)] * 3
MAIN, SPARE = ("main", "x", "y = REF::f x"), ("g", "c", "d = Abs c")
ONNX_TREE = "c = d.{}(a)\n e = Concat <axis = 0> (c, a)\n b = d.{}(e)"
ONNX_DATA_TREE = "c = d.{}(a)\n e = d.{}(a)\n n = NonZero(c)\n m = Cast <to = 1> (n)\n b = Concat <axis = 1> (m, m)"
MINDIR_TREE = "b{0} = REF::f{1} a{0}\nt{0} = MakeTuple a{0} b{0}\nd{0} = Concat t{0} 0\nc{0} = REF::f{1} d{0}"
ONNX_RANGE = scalar("a", 0) + scalar("b", HUGE) + scalar("c", 1) + "r = Range(a, b, c)\n y = Cast <to = 1> (r)"
ONNX_RANKS = ints("a", 0) + "v0 = Relu(x)\n" + steps(300, "v{1} = Unsqueeze(v{0}, a)") + "y = Relu(v300)"
ONNX_LIST = "v0 = SequenceConstruct(x)\n" + steps(3000, "v{1} = SequenceInsert(v{0}, x)")
SUM_OF_TIED = "t = Concat <axis = 0> (x, w)\n y = Concat <axis = 1> (w, w)"
LONG_SUM = "+".join(f"a//{divisor}" for divisor in range(2, 600))
SPARSE = {"GNU.sparse.major": "1", "GNU.sparse.minor": "0"}
LONG_MAP = (b"9" * 11 + b"\n").ljust(512, b"0")
MANY_PIECES = {"GNU.sparse.map": ",".join(["0,0"] * 30_000)}
MANY_RECORDS = b"".join(b"11 k%05d=\n" % at for at in range(80_000))
LITTER = tarfile.TarInfo("._m").tobuf()


def onnx_folding(count, line):
    return make.onnx_graph, ints("v0", 9) + steps(count, line) + f"y = ConstantOfShape(v{count})"


def mindir_folding(first, count, line):
    return make.mindir_graph, f"w0 = {first}\n" + steps(count, line) + "y = ReLU v0"


# What the output must say, its status, and the function that writes the file with its arguments.
CASES = {
    "onnx cycle": ("has a cycle", REFUSED, make.onnx_graph, "y = Add(x, z)\n z = Relu(y)"),
    "mindir cycle": ("has a cycle", REFUSED, make.mindir_graph, "z = ReLU y\ny = Add v0 z"),
    "lite cycle": ("a cycle", REFUSED, make.lite_graph, THREE, lite.node("Abs", [2], [1]), lite.node("Abs", [1], [2])),
    "onnx dangling": ("nothing in it defines", REFUSED, make.onnx_graph, "y = Add(x, z)"),
    "onnx nameless input": ("without a name", REFUSED, make.onnx_text, 'g (float[1] "") => (float y) { y = Foo() }'),
    "onnx nameless output": ("without a name", REFUSED, make.onnx_text, 'g (float[1] x) => (float "") { y = Abs(x) }'),
    "mindir dangling": ("does not define", REFUSED, make.mindir_graph, "y = Add v0 z"),
    "lite dangling": ("nothing computes it", REFUSED, make.lite_graph, THREE, lite.node("Abs", [1], [2])),
    "mindir out of scope": ("outside the graph", REFUSED, make.mindir, MAIN, ("f", "a", "b = Abs c"), SPARE),
    "mindir closure cycle": ("has a cycle", REFUSED, make.mindir, MAIN, ("f", "a", "b = Abs y")),
    "mindir bare switch": ("lacks an input", REFUSED, make.mindir_graph, "y = Switch 1 v0"),
    "onnx bare identity": ("lacks an input", REFUSED, make.onnx_graph, "y = Identity()"),
    "onnx call of a value": ("does not define", REFUSED, make.onnx_graph, "y = Call(x)"),
    "lite bare call": ("lacks an input", REFUSED, make.lite_graph, THREE, lite.node("Call", [], [1])),
    "lite index": ("does not hold", REFUSED, make.lite_graph, THREE, lite.node("Abs", [9], [2])),
    "onnx huge input": ("2**63 elements", REFUSED, make.onnx_sizes, HUGE, HUGE),
    "mindir huge input": (
        "2**63 elements",
        REFUSED,
        lambda path: make.mindir_graph(path, "y = Abs v0", dims=[HUGE, 2]),
    ),
    "lite huge input": ("2**63 elements", REFUSED, lambda path: make.lite_with(path, "Abs", x=[2**31 - 1] * 3)),
    "onnx high rank": ("64 dimensions", REFUSED, make.onnx_sizes, *[None] * 5000),
    "lite high rank": ("65 dimensions", REFUSED, lambda path: make.lite_with(path, "Abs", x=[1] * 65)),
    "onnx growing rank": ("more than 64 dimensions", ANSWERED, make.onnx_graph, ONNX_RANKS),
    "onnx negative input": ("[batch, 3]", ANSWERED, make.onnx_sizes, -5, 3),
    "onnx huge formulas": ("[a, a + 1, n_9_9_9]", ANSWERED, make.onnx_sizes, "a", "a+1", "9**9**9"),
    "onnx huge weight": ("impossible", REFUSED, make.onnx_weight, TensorProto(name="w", data_type=1, dims=[HUGE] * 2)),
    "onnx negative weight": ("negative", REFUSED, make.onnx_weight, TensorProto(name="w", data_type=1, dims=[-1])),
    "mindir negative weight": ("impossible", REFUSED, lambda path: make.mindir_weight(path, dims=[-3])),
    "lite negative weight": ("unknown shape", REFUSED, make.lite_with, "AddFusion", lite.tensor(-3)),
    "onnx sparse weight": ("[1048576, 1048576]", ANSWERED, make.sparse_bomb),
    "onnx recursion": ("never returns", ANSWERED, make.onnx_calls, 1, "b = d.f0(a)"),
    "mindir recursion": ("never returns", ANSWERED, make.mindir_calls, 1, "b{0} = REF::f0 a{0}"),
    "lite recursion": ("never returns", ANSWERED, lambda path: make.lite_calls(path, 1, to=lambda at: 0)),
    "onnx equal calls": ("[n, 3]", ANSWERED, make.onnx_calls, 60, "c = d.{}(a)\n b = d.{}(c)"),
    "onnx call tree": ("some sizes are open", ANSWERED, make.onnx_calls, 60, ONNX_TREE),
    "onnx tree on data": ("2*nonzero", ANSWERED, make.onnx_calls, 40, ONNX_DATA_TREE),
    "mindir call tree": ("some sizes are open", ANSWERED, make.mindir_calls, 60, MINDIR_TREE),
    "lite call tree": ("some sizes are open", ANSWERED, make.lite_calls, 60),
    "onnx nested loops": ("some sizes are open", ANSWERED, make.onnx_loops, 12, 100),
    "onnx deep calls": ("[n, 3]", ANSWERED, make.onnx_calls, 1500, "b = d.{}(a)"),
    "mindir deep calls": ("[batch, 3]", ANSWERED, make.mindir_calls, 1500, "b{0} = REF::f{1} a{0}"),
    "onnx deep branches": ("nests deeper", REFUSED, make.onnx_branches, 1000),
    "onnx long list": (
        "[3001*n, 3]",
        ANSWERED,
        make.onnx_graph,
        ONNX_LIST + "y = ConcatFromSequence <axis = 0> (v3000)",
    ),
    "onnx long formulas": ("Outputs", ANSWERED, make.onnx_sizes, "a", *[LONG_SUM + f"+{at}" for at in range(40)]),
    "mindir deep tuples": ("[batch, 3]", ANSWERED, *mindir_folding("MakeTuple v0", 1500, "w{1} = MakeTuple w{0} w{0}")),
    "mindir long tuples": ("[batch, 3]", ANSWERED, *mindir_folding("MakeTuple 1", 50, "w{1} = SequenceAdd w{0} w{0}")),
    "mindir pow": ("[batch, 3]", ANSWERED, *mindir_folding("ScalarAdd 4 5", 50, "w{1} = ScalarPow w{0} w{0}")),
    "onnx pow": ("depend on the data", ANSWERED, *onnx_folding(50, "v{1} = Pow(v{0}, v{0})")),
    "onnx concat": ("would have the shape", REJECTED, *onnx_folding(300, "v{1} = Concat <axis = 0> (v{0}, v{0})")),
    "onnx tile": ("would have the shape", REJECTED, make.onnx_graph, ints("r", 1, HUGE) + "y = Tile(x, r)"),
    "mindir tile": ("would have the shape", REJECTED, make.mindir_graph, f"t = MakeTuple 1 {HUGE}\ny = Tile v0 t"),
    "lite tile": ("[2147483648, 3]", ANSWERED, make.lite_with, "TileFusion", lite.constant([2**30, 1], "int32")),
    "onnx range": (f"[{HUGE}]", ANSWERED, make.onnx_graph, ONNX_RANGE),
    "mindir range": (f"[{HUGE}]", ANSWERED, make.mindir_graph, f"y = Range 0 {HUGE} 1 {HUGE}"),
    "onnx expand": (f"[{2**60}, n, 3]", ANSWERED, make.onnx_graph, ints("r", 2**60, 1, 1) + "y = Expand(x, r)"),
    "onnx split": ("but has 1 outputs", REJECTED, make.onnx_graph, f"y = Split <num_outputs = {HUGE}> (x)"),
    "mindir split": ("more than 4096 parts", ANSWERED, make.mindir_graph, f"y = Split v0 0 {2**40}"),
    "lite split": ("but has 1 outputs", REJECTED, lambda path: make.lite_with(path, "Split", output_num=2**40)),
    "mindir fft": ("cannot transform", REJECTED, make.mindir_graph, f"y = FFTWithSize v0 {2**40} 0 0"),
    "mindir long mod": ("takes 2 inputs", ANSWERED, make.mindir_graph, "y = ScalarMod 7 4 2"),
    "lite ragged range": ("takes 3 inputs", REJECTED, make.lite_with, "RaggedRange"),
    "lite bare lstm": ("neither weights nor states", REJECTED, make.lite_with, "LSTM"),
    "onnx data outside": ("not inside", REFUSED, make.onnx_weight, external("w", 3, **OUTSIDE)),
    "mindir data outside": ("not inside", REFUSED, lambda path: make.mindir_weight(path, external_data=OUTSIDE)),
    "lite data outside": ("not inside", REFUSED, make.lite_with, "AddFusion", lite.tensor(3, externalData=[OUTSIDE])),
    "zip path outside": ("leads outside", REFUSED, make.zipped, "..\\model.onnx"),
    "zip deep path": ("nests folders", REFUSED, make.zipped, "a/" * 1500 + "model.onnx"),
    "zip bomb": ("expands past", REFUSED, make.zipped, "model.onnx", b"", zipfile.ZIP_DEFLATED, 1 << 40),
    "zip of bzip2": ("with Deflate", REFUSED, make.zipped, "model.onnx", bytes(100), zipfile.ZIP_BZIP2),
    "tar path outside": ("leads outside", REFUSED, make.tarred, "/model.onnx"),
    "tar link": ("holds no files", REFUSED, lambda path: make.tarred(path, "m", kind=tarfile.SYMTYPE, link="../m")),
    "tar bomb": ("expands past", REFUSED, lambda path: make.tarred(path, "model.onnx", size=1 << 31)),
    "tar negative size": ("damaged", REFUSED, lambda path: make.tarred(path, "m", size=-512)),
    "tar header bomb": ("headers", REFUSED, lambda path: make.tarred(path, "m", kind=tarfile.XHDTYPE, size=1 << 31)),
    "tar old sparse map": ("sparse", REFUSED, make.tar_of, tarfile.GNUTYPE_SPARSE, b"", b"1" * 2**20, 900),
    "tar cut sparse map": ("damaged", REFUSED, make.tar_of, tarfile.GNUTYPE_SPARSE, b""),
    "tar sparse map": ("sparse", REFUSED, make.tar_of, tarfile.REGTYPE, LONG_MAP, b"1\n" * 2**19, 900, SPARSE),
    "tar sparse pieces": ("sparse", REFUSED, make.tar_of, tarfile.REGTYPE, b"", b"", 1, MANY_PIECES),
    "tar digits": ("damaged", REFUSED, make.tar_of, tarfile.REGTYPE, b"", b"", 1, {"comment": "1" * 900_000}),
    "tar overlapping records": ("damaged", REFUSED, make.tar_of, tarfile.XHDTYPE, b"2 " * 400_000 + b"="),
    "tar global header": ("headers", REFUSED, make.tar_of, tarfile.XGLTYPE, MANY_RECORDS, LITTER, 9000),
    "zip index": ("index past the limit", REFUSED, make.zip_of_entries, 200_000, 0),
    "zip overlap": ("damaged", REFUSED, make.zip_of_entries, 2, 900),
    "onnx swarm of dimensions": ("protobuf messages", REFUSED, make.swarm, b"\x08\x0a", 7, 13, 2, 1, 2, 1),
    "mindir swarm of tensors": ("protobuf messages", REFUSED, make.swarm, b"\x0a\x011", 8, 1, 5, 12),
}


def written(name, folder):
    _, _, write, *arguments = CASES[name]
    return write(folder / "model", *arguments)


@pytest.mark.parametrize("name", CASES)
def test_an_extreme_file_is_refused_or_answered(name, tmp_path):
    words, status, *_ = CASES[name]
    done = run_capped("symbolic", written(name, tmp_path))
    assert words in done.text
    assert done.status == status
    assert "does not fit these operands" not in done.text
    assert status != REFUSED or done.text.count("\n") == 1


@pytest.mark.parametrize("name", ["a/" * 50_000, "a" * 200_000 + "/b"], ids=["deep", "long"])
def test_an_enormous_scope_is_costed(name, tmp_path):
    proto = parsed("g (float[2, 3] x) => (float[] y) { y = Relu(x) }")
    proto.graph.node[0].name = name
    assert run_capped("cost", save(tmp_path / "model", proto), "--json").report["total"]["flops"] == 6


def test_a_weight_without_a_name_is_dropped(tmp_path):
    proto = parsed('g (float[2] x) => (float[] y) { y = Clip(x, "", "") }')
    proto.graph.initializer.append(floats("", 1))
    assert not shapelens.load(save(tmp_path / "model", proto)).ir.weights


def test_a_branch_without_its_graph_is_refused(tmp_path):
    proto = load(model_path("onnx/flow_if_on_data"))
    next(node for node in proto.graph.node if node.op_type == "If").attribute[0].ClearField("g")
    assert "lacks its graph" in run_capped("infer", save(tmp_path / "model", proto)).text


def test_a_peak_with_exponentially_many_candidates_is_unknown(tmp_path):
    done = run_capped("cost", written("onnx tree on data", tmp_path), "--json")
    assert done.report["memory"]["temporaries"] == "unknown"


def test_the_candidates_for_a_peak_are_limited_over_all_calls(tmp_path, monkeypatch):
    path = make.onnx_calls(tmp_path / "model", 9, ONNX_DATA_TREE)
    assert len(shapelens.load(path).analyse().cost.memory.peaks) > 1
    monkeypatch.setattr(memory, "MAX_PEAKS_IN_ALL_CALLS", 5)
    assert list(map(str, shapelens.load(path).analyse().cost.memory.peaks)) == ["unknown"]


def test_an_infinite_scale_is_null_in_json(tmp_path):
    weight = lite.constant([1, 2, 3], "int8", quantParams=[{"scale": float("inf")}])
    done = run("infer", make.lite_with(tmp_path / "model", "AddFusion", weight), "--json")
    assert done.report["quantisation"]["1"]["scales"] == [None]


def test_a_size_scaled_past_float32_is_unknown(tmp_path):
    body = 's = Constant <value_floats = [1.05e30, 1.0]> ()\n y = Resize(x, "", s)'
    model = shapelens.load(make.onnx_graph(tmp_path / "model", body))
    assert [gap.kind for gap in model.analyse(Request.of(dims={"n": HUGE // 4})).gaps.values()] == ["undecided"]
    assert model.analyse().evaluate(n=HUGE // 4).tensors["y"].shape == (None, 3)


def test_captured_values_have_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(closures, "MAX_CAPTURED", 1)
    path = make.mindir(tmp_path / "model", MAIN, ("f", "a", "b = REF::g a"), ("g", "c", "d = Abs x"))
    assert "capture more than the limit" in run("infer", path).text


def test_two_primitives_of_one_name_are_refused(tmp_path):
    path = make.mindir_graph(tmp_path / "model", "y = REF::p v0")
    twins = MINDIR["Model"](primitives=[{"name": "p", "op_type": op} for op in ("Abs", "Shape")])
    path.write_bytes(path.read_bytes() + twins.SerializeToString())
    assert "two primitives of one name" in run("infer", path).text


def test_a_size_past_64_bits_is_exported_as_free(tmp_path):
    path = make.onnx_text(tmp_path / "m", "g (float[n, a] x, float[n, b] w) => (float[] y) { " + SUM_OF_TIED + " }")
    assert run("export", path, "--dim", f"a={HUGE}", "-o", tmp_path / "out.onnx").status == ANSWERED
