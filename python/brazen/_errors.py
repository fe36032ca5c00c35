"""The exceptions that are not Python's own."""

from numpy.exceptions import AxisError

__all__ = ["AxisError", "CompileError"]


class CompileError(RuntimeError):
    """The kernel compiler is missing or has failed."""
