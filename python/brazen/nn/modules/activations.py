"""Activation functions as layers."""

from __future__ import annotations

from typing import Any

from brazen._core import Array
from brazen.nn import functional
from brazen.nn.modules.configured import Configured
from brazen.nn.modules.module import Module
from brazen.nn.modules.parameters import blank


class ReLU(Configured):
    """max(x, 0)."""

    inplace: bool = False

    def forward(self, x: Array) -> Array:
        return functional.relu(x, self.inplace)


class ReLU6(Configured):
    """x clipped to the range from 0 to 6."""

    inplace: bool = False

    def forward(self, x: Array) -> Array:
        return functional.relu6(x, self.inplace)


class LeakyReLU(Configured):
    """x, times the slope where it is negative."""

    negative_slope: float = 0.01
    inplace: bool = False

    def forward(self, x: Array) -> Array:
        return functional.leaky_relu(x, self.negative_slope, self.inplace)


class ELU(Configured):
    """x, or alpha * (exp(x) - 1) where it is negative."""

    alpha: float = 1.0
    inplace: bool = False

    def forward(self, x: Array) -> Array:
        return functional.elu(x, self.alpha, self.inplace)


class SELU(Configured):
    """The ELU whose constants keep a mean of 0 and a variance of 1."""

    inplace: bool = False

    def forward(self, x: Array) -> Array:
        return functional.selu(x, self.inplace)


class GELU(Configured):
    """x times the normal distribution function of x, or its "tanh" approximation."""

    approximate: str = "none"

    def forward(self, x: Array) -> Array:
        return functional.gelu(x, approximate=self.approximate)


class SiLU(Configured):
    """x * sigmoid(x)."""

    inplace: bool = False

    def forward(self, x: Array) -> Array:
        return functional.silu(x, self.inplace)


class Mish(Configured):
    """x * tanh(softplus(x))."""

    inplace: bool = False

    def forward(self, x: Array) -> Array:
        return functional.mish(x, self.inplace)


class GLU(Configured):
    """The first half of an axis times the sigmoid of the second."""

    dim: int = -1

    def forward(self, x: Array) -> Array:
        return functional.glu(x, self.dim)


class Sigmoid(Configured):
    """1 / (1 + exp(-x))."""

    def forward(self, x: Array) -> Array:
        return functional.sigmoid(x)


class LogSigmoid(Configured):
    """log(sigmoid(x)), with no overflow."""

    def forward(self, x: Array) -> Array:
        return functional.logsigmoid(x)


class Tanh(Configured):
    """The hyperbolic tangent."""

    def forward(self, x: Array) -> Array:
        return functional.tanh(x)


class Hardtanh(Configured):
    """x clipped to a range."""

    min_val: float = -1.0
    max_val: float = 1.0
    inplace: bool = False

    def forward(self, x: Array) -> Array:
        return functional.hardtanh(x, self.min_val, self.max_val, self.inplace)


class Hardsigmoid(Configured):
    """relu6(x + 3) / 6."""

    inplace: bool = False

    def forward(self, x: Array) -> Array:
        return functional.hardsigmoid(x, self.inplace)


class Hardswish(Configured):
    """x * hardsigmoid(x)."""

    inplace: bool = False

    def forward(self, x: Array) -> Array:
        return functional.hardswish(x, self.inplace)


class Softplus(Configured):
    """log(1 + exp(beta * x)) / beta, or x where beta * x is past the threshold."""

    beta: float = 1.0
    threshold: float = 20.0

    def forward(self, x: Array) -> Array:
        return functional.softplus(x, self.beta, self.threshold)


class Softsign(Configured):
    """x / (1 + abs(x))."""

    def forward(self, x: Array) -> Array:
        return functional.softsign(x)


class _OverAxis(Configured):
    dim: int | None = None

    def _axis(self, x: Array) -> int:
        if self.dim is None and x.ndim > 2:  # Here PyTorch and Jittor guess differently.
            raise ValueError(f"{type(self).__name__}: give dim for an input of shape {x.shape}")
        return -1 if self.dim is None else self.dim


class Softmax(_OverAxis):
    """exp(x), scaled so that it sums to 1 along an axis."""

    def forward(self, x: Array) -> Array:
        return functional.softmax(x, self._axis(x))


class LogSoftmax(_OverAxis):
    """The logarithm of Softmax, with no overflow."""

    def forward(self, x: Array) -> Array:
        return functional.log_softmax(x, self._axis(x))


class PReLU(Module):
    """LeakyReLU with a slope that is trained: one, or one for each channel."""

    def __init__(
        self,
        num_parameters: int = 1,
        init: float = 0.25,
        device: str | None = None,
        dtype: Any = None,
    ) -> None:
        self.num_parameters, self.init = num_parameters, init
        self.weight = blank((num_parameters,), device, dtype, init)

    def forward(self, x: Array) -> Array:
        return functional.prelu(x, self.weight)


Relu, Leaky_relu = ReLU, LeakyReLU  # as in Jittor

__all__ = [
    "ELU",
    "GELU",
    "GLU",
    "SELU",
    "Hardsigmoid",
    "Hardswish",
    "Hardtanh",
    "LeakyReLU",
    "Leaky_relu",
    "LogSigmoid",
    "LogSoftmax",
    "Mish",
    "PReLU",
    "ReLU",
    "ReLU6",
    "Relu",
    "SiLU",
    "Sigmoid",
    "Softmax",
    "Softplus",
    "Softsign",
    "Tanh",
]
