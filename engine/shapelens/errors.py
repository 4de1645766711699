"""The errors that users see. Each message is one sentence that names the cause and the remedy."""


class ShapelensError(Exception):
    """Something that the user can put right; shown without a traceback."""


class ModelFileError(ShapelensError):
    """The file is not a model that can be read."""


class RequestError(ShapelensError):
    """A shape, dimension, value or assumption does not fit the model."""
