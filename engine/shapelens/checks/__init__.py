"""A team's rules for a model. `shapelens.checks.run` applies them."""

from shapelens.checks.rules import Checks, ChecksError

__all__ = ["Checks", "ChecksError"]
