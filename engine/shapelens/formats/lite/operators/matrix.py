from shapelens import types
from shapelens.formats.lite.operators import TABLE
from shapelens.rules import text
from shapelens.rules.math import classic, matrix, spectral
from shapelens.rules.math.promotion import activation
from shapelens.rules.sources import Attr, Computed, Input

bind = TABLE.binder("matrix")
bind(
    "MatMulFusion",
    matrix.repeating_matmul,
    transpose_a=Attr("transpose_a"),
    transpose_b=Attr("transpose_b"),
    bias=Input(2),
    typing=activation,
    dtype=Attr("quant_type").via(lambda _: types.FLOAT32),
)
bind(
    "FullConnection",
    matrix.fully_connected,
    axis=Computed(lambda node: node.op.attributes["axis"] if node.op.attributes["use_axis"] else None),
)
bind("Affine", matrix.spliced_affine, context=Attr("context"), transposed=Attr("transpose_b"))
bind("Rfft", spectral.real_to_pairs, length=Attr("fft_length"), dtype=types.COMPLEX64)
bind("FftReal FftImag", spectral.part_of_pairs)
bind("AudioSpectrogram", spectral.spectrogram, length=Attr("window_size"), step=Attr("stride"))
bind("Mfcc", spectral.cepstrum, coefficients=Attr("dct_coeff_num"))
bind("LshProjection", classic.hash_projection, kind=Attr("type"))

bind = TABLE.binder("indexing")
bind("SkipGram CustomNormalize", text.some_list, dtypes=(types.STRING,))
bind("CustomExtractFeatures", text.some_list, dtypes=(types.INT32, types.FLOAT32))
bind("CustomPredict", text.some_list, dtypes=(types.INT32, types.FLOAT32), length=Attr("output_num"))
