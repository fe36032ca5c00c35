"""Dense layers on integers narrower than a byte, and on weights that have been made so."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from brazen import _core
from brazen._core import Array
from brazen._numpy import asarray

pack_int4 = _core._pack_int4
unpack_int4 = _core._unpack_int4
dense_int4 = _core._dense_int4


@dataclass(frozen=True, eq=False, slots=True)
class BitPlanes:
    """What pack_bits gives: unsigned integers as one plane of uint32 words for each bit."""

    words: Array
    bits: int
    inner_size: int


def pack_bits(a: ArrayLike, bits: int) -> BitPlanes:
    """Integers from 0 to 2**bits - 1, packed along the last axis."""
    values = asarray(a)
    return BitPlanes(_core._pack_bits(values, bits).sync(wait=False), bits, values.shape[-1])


def _planes(operand: ArrayLike | BitPlanes, bits: int) -> tuple[Any, int, int | None]:
    if not isinstance(operand, BitPlanes):
        return operand, bits, None
    if operand.bits != bits:
        raise ValueError(
            f"bitserial_dense: an operand was packed with {operand.bits} bits, not {bits}"
        )
    return operand.words, bits, operand.inner_size


def bitserial_dense(
    a: ArrayLike | BitPlanes,
    w: ArrayLike | BitPlanes,
    activation_bits: int,
    weight_bits: int,
    *,
    unipolar: bool = False,
    out_dtype: Any = None,
) -> Array:
    """a @ w.T in int32 or int16. With unipolar, each bit of a weight counts +1 or -1."""
    return _core._bitserial_dense(
        *_planes(a, activation_bits), *_planes(w, weight_bits), unipolar, out_dtype
    )


@dataclass(frozen=True, eq=False, slots=True)
class Weights:
    """What quantize gives: int8 or packed int4 values, and a float32 scale for each group."""

    values: Array
    scales: Array


def quantize(weights: ArrayLike, bits: int = 8, group_size: int | None = None) -> Weights:
    """Weights of shape (outputs, inputs) in 8 or 4 bits, scaled by output or by runs of inputs."""
    return Weights(*_core._quantize(weights, bits, group_size))


def _checked(function: str, weights: Weights) -> tuple[Array, Array]:
    if not isinstance(weights, Weights):
        raise TypeError(f"{function}: expected what quantize gives, got {type(weights).__name__}")
    return weights.values, weights.scales


def dequantize(weights: Weights) -> Array:
    """The float32 weights that these stand for."""
    return _core._dequantize(*_checked("dequantize", weights))


def linear(x: ArrayLike, weights: Weights, bias: ArrayLike | None = None) -> Array:
    """x @ dequantize(weights).T + bias in the dtype of x, without storing the float weights."""
    return _core._quantized_linear(x, *_checked("quant.linear", weights), bias)
