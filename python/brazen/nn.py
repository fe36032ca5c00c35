"""Functions for neural networks."""

from brazen._core import log_softmax, logsumexp, relu, softmax

__all__ = ["log_softmax", "logsumexp", "relu", "softmax"]
from brazen._convolution import conv as conv
from brazen._convolution import conv_transpose as conv_transpose
from brazen._convolution import of_rank as _of_rank
from brazen._core import _linear

linear = _linear
conv1d, conv2d, conv3d = (_of_rank(conv, rank) for rank in (1, 2, 3))
conv_transpose1d, conv_transpose2d, conv_transpose3d = (_of_rank(conv_transpose, rank) for rank in (1, 2, 3))
