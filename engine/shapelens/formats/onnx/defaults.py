"""The attributes that say no more than leaving them out would. Exporters differ in which of them they write."""

from __future__ import annotations

import math

from shapelens.ir.graph import Attribute, Operator

_ZERO = (
    "align_corners allowzero antialias batch_dims block_size ceil_mode center_point_box count_include_pad "
    "exclude_outside exclusive extrapolation_value fmod input_forget interleaved is_causal k layout "
    "linear_before_reset new_axis noop_with_empty_axes output_dtype reverse sampling_ratio select_last_index "
    "softcap start storage_order training_mode transA transB"
)
_ONE = "group keepdims largest saturate sorted spatial spatial_scale stash_type upper"
_BY_NAME: dict[str, Attribute] = {
    **dict.fromkeys(_ZERO.split(), 0),
    **dict.fromkeys(_ONE.split(), 1),
    "approximate": "none",
    "auto_pad": "NOTSET",
    "cubic_coeff_a": -0.75,
    "direction": "forward",
    "keep_aspect_ratio_policy": "stretch",
    "momentum": 0.9,
    "nearest_mode": "round_prefer_floor",
    "padding_mode": "zeros",
}
_BY_OPERATOR: dict[tuple[str, str], Attribute] = {
    (operator, name): default
    for operators, name, default in (
        ("ArgMax ArgMin Gather GatherElements ScatterElements Split SplitToSequence", "axis", 0),
        ("DequantizeLinear Flatten QuantizeLinear", "axis", 1),
        ("LayerNormalization LpNormalization OneHot RMSNormalization TopK", "axis", -1),
        ("BatchNormalization GroupNormalization InstanceNormalization LayerNormalization", "epsilon", 1e-5),
        ("Celu Elu Gemm ThresholdedRelu", "alpha", 1),
        ("Gemm", "beta", 1),
        ("LeakyRelu", "alpha", 0.01),
        ("HardSigmoid", "alpha", 0.2),
        ("HardSigmoid", "beta", 0.5),
        ("DepthToSpace", "mode", "DCR"),
        ("Pad", "mode", "constant"),
        ("Resize Upsample", "mode", "nearest"),
        ("Resize", "coordinate_transformation_mode", "half_pixel"),
        ("ScatterElements ScatterND", "reduction", "none"),
    )
    for operator in operators.split()
}
_ON_EVERY_AXIS = {"dilations": 1, "strides": 1, "pads": 0, "output_padding": 0}


def telling_attributes(op: Operator) -> dict[str, Attribute]:
    """An axis whose default changed between opsets is always given, so that the change shows."""
    telling = {name: value for name, value in op.attributes.items() if not _is_default(op, name, value)}
    if op.name in ("Softmax", "LogSoftmax", "Hardmax") and not op.domain:
        telling.setdefault("axis", -1 if op.version >= 13 else 1)
    return telling


def _is_default(op: Operator, name: str, value: Attribute) -> bool:
    if op.domain:
        return False
    if name in _ON_EVERY_AXIS and isinstance(value, tuple):
        return all(size == _ON_EVERY_AXIS[name] for size in value)
    default = _BY_OPERATOR.get((op.name, name), _BY_NAME.get(name))
    if isinstance(value, float) and isinstance(default, float):
        return math.isclose(value, default, rel_tol=1e-7)
    return bool(value == default)
