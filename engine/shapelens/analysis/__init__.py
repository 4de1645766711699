"""What a model computes, found without running it."""

from shapelens.analysis.result import Analysis, analyse

__all__ = ["Analysis", "analyse"]
