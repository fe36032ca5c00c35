"""The exceptions that are not Python's own."""

from numpy.exceptions import AxisError
from numpy.linalg import LinAlgError

__all__ = ["AxisError", "CompileError", "DeviceError", "LinAlgError"]


class CompileError(RuntimeError):
    """The kernel compiler is missing or has failed."""


class DeviceError(RuntimeError):
    """A GPU, its driver or NVRTC is missing, or work on a GPU has failed."""
