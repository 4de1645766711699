"""What changed between two models, and whether their callers break."""

from shapelens.comparison.alike import analyse_alike
from shapelens.comparison.compare import diff
from shapelens.comparison.result import Diff

__all__ = ["Diff", "analyse_alike", "diff"]
