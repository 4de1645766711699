from typing import Any

from shapelens.formats.mindir.operators import TABLE
from shapelens.formats.mindir.operators.layer_arguments import dtype_argument
from shapelens.rules import creation, elementwise, sampling
from shapelens.rules.sources import Attr, Input, Inputs, Source
from shapelens.types import FLOAT32, INT32, INT64, DType

ZERO, ONE = Attr(default=0), Attr(default=1)
DTYPE = Attr("dtype")


def dtype_at(index: int, default: DType | None = None) -> Source:
    return dtype_argument(Input(index, "dtype", default=default))


bind = TABLE.binder("creation")
bind("Zeros", creation.fill, value=ZERO, dtype=dtype_at(1, FLOAT32))
bind("Ones", creation.fill, value=ONE, dtype=dtype_at(1, FLOAT32))
bind("Empty", creation.shaped, dtype=dtype_at(1, FLOAT32))
bind("Fill", creation.fill, dtype=dtype_at(0), shape=Input(1), value=Input(2))
bind("FillV2", creation.fill)
bind("FillScalar FillTensor", creation.fill, dtype=dtype_at(2))
bind("ZerosLike ZerosLikeExt InplaceZero", creation.fill_like, value=ZERO, dtype=dtype_at(1))
bind("OnesLike OnesLikeExt", creation.fill_like, value=ONE, dtype=dtype_at(1))
bind("EmptyLike", creation.fill_like, dtype=dtype_at(1))
bind("FullLike", creation.fill_shape_of, dtype=dtype_at(2))
bind("Fills InplaceFillScalar InplaceFillTensor", creation.fill_like, value=Input(1), dtype=dtype_at(2))
bind("NewZeros", creation.fill_new, value=ZERO, dtype=dtype_at(2))
bind("NewOnes", creation.fill_new, value=ONE, dtype=dtype_at(2))
bind("NewEmpty", creation.fill_new, dtype=dtype_at(2))
bind("NewFull", creation.fill_new, value=Input(2), dtype=dtype_at(3))
bind("Eps", elementwise.same)
bind("Eye", creation.eye, dtype=dtype_at(2))
bind("Range RangeV2", creation.arange, must_approach=True, limit=Input(3, "maxlen"))
bind("Arange", creation.arange, dtype=dtype_at(3), must_approach=True)
bind("LinSpace", creation.spaced)
bind("LinSpaceExt", creation.spaced, dtype=dtype_at(3, FLOAT32))
bind("LogSpace", creation.spaced, count=Attr("steps"), dtype=DTYPE, least=0)
TRIANGLE: dict[str, Any] = {
    "rows": Attr("row"),
    "columns": Attr("col"),
    "offset": Attr("offset", default=0),
    "dtype": DTYPE,
}
bind("TrilIndices", creation.triangle_indices, **TRIANGLE)
bind("TriuIndices", creation.triangle_indices, upper=True, **TRIANGLE)

bind("StandardNormal StandardLaplace UniformReal", creation.shaped)
bind("UniformInt", creation.shaped, dtype=INT32)
bind("TruncatedNormal NonDeterministicInts", creation.shaped, dtype=DTYPE)
bind("Cauchy", creation.shaped, shape=Attr("size"))
bind("RandExt Randn", creation.shaped, dtype=dtype_at(3, FLOAT32))
bind("RandInt", creation.shaped, shape=Input(2), dtype=dtype_at(5, INT64))
bind("NormalFloatFloat", creation.shaped, shape=Input(2))
bind("ParameterizedTruncatedNormal", creation.fill_new, x=Input(1), shape=Input(0))
bind("RandLikeExt RandnLike", elementwise.same, dtype=dtype_at(3))
bind("RandIntLike", elementwise.same, dtype=dtype_at(5))
bind("Bernoulli BernoulliExt Uniform UniformExt LogNormalReverse RandomShuffle", elementwise.same)
bind("InplaceBernoulliScalar InplaceBernoulliTensor InplaceExponential", elementwise.same)
bind("InplaceNormal InplaceRandom InplaceUniform", elementwise.same)
bind("NormalFloatTensor NormalTensorFloat NormalTensorTensor", sampling.over_parameters, parameters=Inputs(0, 2))
bind("Gamma", sampling.over_parameters, parameters=Inputs(1), shape=Input(0))
bind("Poisson", sampling.over_parameters, parameters=Inputs(1), shape=Input(0), dtype=INT32)
bind("RandomGamma RandomPoisson", sampling.per_parameter, dtype=DTYPE)
bind("Multinomial RandomCategorical", sampling.categories, count=Input(1, "num_samples"), dtype=DTYPE)
bind("MultinomialExt", sampling.categories, count=Input(1), dtype=INT64, replaces=Input(2))
bind("MultinomialWithReplacement", sampling.categories, count=Attr("numsamples"), dtype=INT64)
bind("Randperm", creation.shaped, shape=Attr("max_length"), dtype=DTYPE)
bind("RandpermV2 RandpermExt", sampling.permutation, dtype=dtype_at(3, INT64))
bind("RandomChoiceWithMask", sampling.choice_with_mask, count=Attr("count"))
bind(
    "UniformCandidateSampler LogUniformCandidateSampler",
    sampling.candidates,
    count=Attr("num_sampled"),
    true_count=Attr("num_true"),
)
bind("Generator", sampling.generator_state)
