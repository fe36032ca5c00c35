"""Functions for neural networks."""

from brazen._core import log_softmax, relu, softmax

__all__ = ["log_softmax", "relu", "softmax"]
