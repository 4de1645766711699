"""Two ONNX models written as text, compared."""

from shapelens import formats
from shapelens.comparison import analyse_alike, diff
from shapelens.request import Request
from tests.formats.onnx.files import parsed, save


def files(folder, before, after, weights=((), ()), opsets=(18, 18)):
    paths = []
    for name, text, initializers, opset in zip(("before", "after"), (before, after), weights, opsets, strict=True):
        proto = parsed(text, opset)
        proto.graph.initializer.extend(initializers)
        paths.append(save(folder / f"{name}.onnx", proto))
    return paths


def compared_files(before, after, **request):
    return diff(*analyse_alike(formats.read(before), formats.read(after), Request.of(**request)))


def compared(folder, before, after, weights=((), ()), opsets=(18, 18), **request):
    return compared_files(*files(folder, before, after, weights, opsets), **request)


def lines(found):
    return [{"added": "+ ", "removed": "- ", "changed": ""}[group.kind] + group.text for group in found.groups]
