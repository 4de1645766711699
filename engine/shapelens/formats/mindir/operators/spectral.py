from typing import Any

from shapelens.formats.mindir.operators import TABLE
from shapelens.formats.mindir.operators.layer_arguments import dtype_argument
from shapelens.rules.elementwise import same, unary
from shapelens.rules.gradients import to_shape
from shapelens.rules.math import spectral
from shapelens.rules.math.spectral import transform
from shapelens.rules.sources import Attr, Input

SIZED: dict[str, Any] = {"lengths": Input(1), "axes": Input(2)}
CORRELATION_MODES = {1: "same", 2: "valid", 3: "full"}

bind = TABLE.binder("matrix")
bind("FFT FFT2 FFTN IFFT IFFT2 IFFTN", transform, **SIZED)
bind("RFFT RFFT2 RFFTN IHFFT IHFFT2 IHFFTN", transform, kind="to half", **SIZED)
bind("IRFFT IRFFT2 IRFFTN HFFT HFFT2 HFFTN", transform, kind="from half", **SIZED)
bind("DCT DCTN IDCT IDCTN", transform, lengths=Input(2), axes=Input(3), kind="cosine")
bind(
    "FFTWithSize",
    spectral.transform_last_axes,
    count=Input(1, "signal_ndim"),
    inverse=Input(2, "inverse"),
    real=Input(3, "real"),
    onesided=Input(5, "onesided"),
    lengths=Input(6, "signal_sizes"),
)
bind("FFTShift IFFTShift", same)
bind("FFTOrtho IRFFTDouble", unary)
bind("FFTShapeCopy", to_shape)
bind("FFTFreq", spectral.window, dtype=dtype_argument(Input(2)))
bind("RFFTFreq", spectral.window, dtype=dtype_argument(Input(2)), halved=True)
bind("BartlettWindow BlackmanWindow HammingWindow", spectral.window, dtype=dtype_argument(Attr("dtype")))
bind(
    "STFT",
    spectral.short_time,
    width=Attr("win_length"),
    length=Attr("n_fft"),
    step=Attr("hop_length"),
    onesided=Attr("onesided"),
    as_complex=Attr("return_complex"),
)
bind("Correlate", spectral.correlate, mode=Input(2, "mode").via(lambda mode: CORRELATION_MODES.get(mode, mode)))
