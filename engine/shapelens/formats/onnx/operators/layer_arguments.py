"""Arguments that ONNX's convolutions and pools share."""

from typing import Any

from shapelens.rules.sources import Attr


def paired(pads: tuple[int, ...]) -> tuple[int, ...]:
    """ONNX lists every axis's first amount and then every second one."""
    half = len(pads) // 2
    return tuple([amount for pair in zip(pads[:half], pads[half:], strict=False) for amount in pair])


WINDOW: dict[str, Any] = {
    "strides": Attr("strides"),
    "pads": Attr("pads").via(paired),
    "dilations": Attr("dilations"),
    "same": Attr("auto_pad").via(lambda mode: mode.startswith("SAME")),
}
