from shapelens import types
from shapelens.formats.onnx.operators import TABLE
from shapelens.ir.data import TensorData
from shapelens.rules import text
from shapelens.rules.elementwise import same, unary
from shapelens.rules.math import classic
from shapelens.rules.sources import Attr, Computed, Inputs, Operands, Source, dtype_of_input
from shapelens.types import DType

ML = "ai.onnx.ml"
CLASSES = ("classlabels_strings", "classlabels_ints", "classlabels_int64s")


def _length_of(*names: str) -> Source:
    return Computed(lambda node: max(len(node.op.attributes.get(name, ())) for name in names))


def _label_dtype(node: Operands) -> DType:
    return types.STRING if node.op.attributes.get("classlabels_strings") else types.INT64


def _linear_scores(node: Operands) -> int:
    """One line between two classes gives a score for each."""
    lines = len(node.op.attributes.get("intercepts", ()))
    classes = max(len(node.op.attributes.get(name, ())) for name in CLASSES)
    return classes if lines <= 1 else lines


def _support_vector_scores(node: Operands) -> int:
    """Without probabilities, several classes give a score for each pair of them."""
    attributes = node.op.attributes
    classes = max(len(attributes.get(name, ())) for name in CLASSES)
    by_pairs = classes > 2 and attributes.get("vectors_per_class") and not attributes.get("prob_a")
    return classes * (classes - 1) // 2 if by_pairs else classes


def _swapped_dtype(node: Operands) -> DType | None:
    """Text becomes numbers, and numbers text."""
    dtype = getattr(node.inputs[0], "dtype", None)
    return dtype and (types.INT64 if dtype is types.STRING else types.STRING)


def _encoded_dtype(node: Operands) -> DType | None:
    attributes = node.op.attributes
    if isinstance(values := attributes.get("values_tensor"), TensorData):
        return values.dtype
    kinds = {"values_strings": types.STRING, "values_int64s": types.INT64, "values_floats": types.FLOAT32}
    return next((dtype for name, dtype in kinds.items() if name in attributes), None)


bind = TABLE.binder("matrix")
LABELS = Computed(_label_dtype)
bind(f"{ML}:LinearClassifier", classic.classify, dtype=LABELS, scores=Computed(_linear_scores))
bind(f"{ML}:SVMClassifier", classic.classify, dtype=LABELS, scores=Computed(_support_vector_scores))
bind(f"{ML}:TreeEnsembleClassifier", classic.classify, dtype=LABELS, scores=_length_of(*CLASSES))
bind(
    f"{ML}:LinearRegressor {ML}:SVMRegressor {ML}:TreeEnsembleRegressor",
    classic.regress,
    targets=Attr("targets", "n_targets"),
)
bind(f"{ML}:TreeEnsemble", classic.regress, targets=Attr("n_targets"), dtype=dtype_of_input(0))

bind = TABLE.binder("elementwise")
bind(f"{ML}:Binarizer {ML}:Imputer", unary)
bind(f"{ML}:Normalizer {ML}:Scaler", unary, dtype=types.FLOAT32)
bind(f"{ML}:CategoryMapper {ML}:LabelEncoder", classic.look_up, dtype=Computed(_swapped_dtype))
bind(f"{ML}:LabelEncoder", classic.look_up, since=2, dtype=Computed(_encoded_dtype))
bind("RegexFullMatch", same, dtype=types.BOOL)
bind("StringSplit", text.split_text)
bind("StringNormalizer", text.drop_words, drops=_length_of("stopwords"))
bind("com.microsoft:Tokenizer", text.split_text, pick=(0,))
bind(
    "com.microsoft:MurmurHash3",
    unary,
    dtype=Attr("positive", default=1).via(lambda positive: types.UINT32 if positive else types.INT32),
)

bind = TABLE.binder("indexing")
bind(f"{ML}:ArrayFeatureExtractor", classic.pick_features)
bind(f"{ML}:FeatureVectorizer", classic.join_features, parts=Inputs(), widths=Attr("inputdimensions"))
bind(f"{ML}:OneHotEncoder", classic.encode_categories, count=_length_of("cats_strings", "cats_int64s"))
bind(f"{ML}:DictVectorizer", classic.one_row, width=_length_of("string_vocabulary", "int64_vocabulary"), dtype=None)
bind(
    f"{ML}:CastMap",
    classic.one_row,
    width=Computed(
        lambda node: node.op.attributes.get("max_map", 1) if node.op.attributes.get("map_form") == "SPARSE" else None
    ),
    dtype=Attr("cast_to", default="TO_FLOAT").via(
        {"TO_STRING": types.STRING, "TO_INT64": types.INT64, "TO_FLOAT": types.FLOAT32}.get
    ),
)
bind(f"{ML}:ZipMap", classic.maps_of_rows)
bind("TfIdfVectorizer", classic.count_ngrams, places=Attr("ngram_indexes"))
