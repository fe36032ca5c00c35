"""Functions for neural networks."""

from brazen._convolution import conv, conv_transpose, of_rank
from brazen._core import _linear as linear
from brazen._core import log_softmax, logsumexp, relu, sigmoid, softmax

conv1d, conv2d, conv3d = (of_rank(conv, rank) for rank in (1, 2, 3))
conv_transpose1d, conv_transpose2d, conv_transpose3d = (
    of_rank(conv_transpose, rank) for rank in (1, 2, 3)
)

__all__ = [
    "conv",
    "conv1d",
    "conv2d",
    "conv3d",
    "conv_transpose",
    "conv_transpose1d",
    "conv_transpose2d",
    "conv_transpose3d",
    "linear",
    "log_softmax",
    "logsumexp",
    "relu",
    "sigmoid",
    "softmax",
]
