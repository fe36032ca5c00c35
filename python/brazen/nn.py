"""Functions for neural networks."""

from brazen._core import log_softmax, logsumexp, relu, softmax

__all__ = ["log_softmax", "logsumexp", "relu", "softmax"]
