"""MindIR's primitives. Each module here binds one family of them."""

from shapelens.rules.table import OperatorTable

TABLE = OperatorTable(__name__, packs_outputs=True)
