"""MindSpore Lite's operators. Each module here binds one family of them."""

from shapelens.rules.table import OperatorTable

TABLE = OperatorTable(__name__, for_device=True)
