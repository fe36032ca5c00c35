"""brazen.random: NumPy's spellings of the random functions. The numbers are not NumPy's."""

from __future__ import annotations

import operator
import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from brazen import _core, _random
from brazen._core import Array
from brazen._numpy import asarray
from brazen._spellings import ndim


def _shape(size: Any) -> Any:
    return () if size is None else size


class _Draws:
    """What NumPy's two interfaces have in common. Without a size, the result is 0-d."""

    def _draw(self, function: Callable[..., Array], *arguments: Any) -> Array:
        return function(*arguments)

    def random(self, size: Any = None, dtype: Any = None) -> Array:
        """Uniform values from 0 up to but not including 1."""
        return self._draw(_core._rand, _shape(size), dtype)

    def standard_normal(self, size: Any = None, dtype: Any = None) -> Array:
        """Normal values with mean 0 and variance 1."""
        return self._draw(_core._randn, _shape(size), dtype)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Array:
        """Uniform values from low to high."""
        return self._draw(_core._uniform, low, high, size)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Array:
        """Normal values with mean loc and standard deviation scale."""
        return self._draw(_core._normal, loc, scale, size)

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Array:
        """Exponential values with mean scale."""
        return self._draw(_core._exponential, scale, size)

    def permutation(self, x: Any, axis: int = 0) -> Array:
        """A copy of x, or of arange(x) for an integer, in a random order along the axis."""
        if ndim(x) == 0:
            return self._draw(_core.randperm, x)
        source = asarray(x)
        count = source.shape[normalize_axis_index(axis, source.ndim)]
        return source.take(self._draw(_core.randperm, count), axis)

    def shuffle(self, x: Array | list[Any], axis: int = 0) -> None:
        """Put an array or a list in a random order along the axis, in place."""
        if isinstance(x, list) and axis == 0:
            x[:] = [x[position] for position in self.permutation(len(x)).tolist()]
        elif isinstance(x, Array) and x.ndim > 0:
            x[...] = self.permutation(x, axis)
        else:
            raise TypeError(f"shuffle: needs a list or a brazen array with axes, got {x!r}")

    def choice(
        self, a: Any, size: Any = None, replace: bool = True, p: Any = None, axis: int = 0
    ) -> Array:
        """Samples of a along the axis, or of arange(a) for an integer, with probabilities p."""
        if ndim(a) == 0:
            return self._draw(_core._choice, a, _shape(size), replace, p)
        source = asarray(a)
        count = source.shape[normalize_axis_index(axis, source.ndim)]
        return source.take(self._draw(_core._choice, count, _shape(size), replace, p), axis)


class _LegacyDraws(_Draws):
    """The names of numpy.random itself."""

    random_sample = _Draws.random

    def rand(self, *shape: Any, dtype: Any = None) -> Array:
        """Uniform values from 0 up to but not including 1: rand(2, 3)."""
        return self.random(_random.shape_of(shape), dtype)

    def randn(self, *shape: Any, dtype: Any = None) -> Array:
        """Normal values with mean 0 and variance 1: randn(2, 3)."""
        return self.standard_normal(_random.shape_of(shape), dtype)

    def randint(
        self, low: int, high: int | None = None, size: Any = None, dtype: Any = None
    ) -> Array:
        """Integers from low up to but not including high. A lone bound is high."""
        return self._draw(_random.randint, low, high, _shape(size), dtype)


class _OwnSequence(_Draws):
    """Draws that leave the process's sequence alone. A copy or a pickle goes on as this does."""

    def __init__(self, seed: int | None = None) -> None:
        self._sequence = _core._Generator(None if seed is None else _random.checked_seed(seed))

    def _draw(self, function: Callable[..., Array], *arguments: Any) -> Array:
        drawn: Array = self._sequence.call(function, *arguments)
        return drawn

    def __getstate__(self) -> tuple[int]:
        return (self._sequence.next_stream,)

    def __setstate__(self, state: tuple[int]) -> None:
        self._sequence = _core._Generator(0)
        (self._sequence.next_stream,) = state


class Generator(_OwnSequence):
    """A sequence of random arrays of its own, with the methods of NumPy's Generator."""

    def integers(
        self,
        low: int,
        high: int | None = None,
        size: Any = None,
        dtype: Any = None,
        endpoint: bool = False,
    ) -> Array:
        """Integers from low to high, which is included only as an endpoint. A lone one is high."""
        low, high = (0, low) if high is None else (low, high)
        if endpoint:
            high = operator.index(high) + 1
        return self._draw(_random.randint, low, high, _shape(size), dtype)


class RandomState(_OwnSequence, _LegacyDraws):
    """A sequence of random arrays of its own, with the methods of NumPy's RandomState."""


class RandomModule(_LegacyDraws, ModuleType):
    """The process's sequence of random arrays, as in numpy.random. It is Jittor's function too."""

    Generator = Generator
    RandomState = RandomState

    def __call__(self, shape: Any = (), dtype: Any = None, type: str = "uniform") -> Array:
        """As rand, or with type="normal" as randn."""
        if type not in ("uniform", "normal"):
            raise ValueError(f"random: type cannot be {type!r}; use 'uniform' or 'normal'")
        return (self.random if type == "uniform" else self.standard_normal)(shape, dtype)

    def seed(self, seed: int | None = None) -> None:
        """As brazen.seed. Without a seed, the system's entropy gives one."""
        _random.seed(int.from_bytes(os.urandom(8), "little") if seed is None else seed)

    @staticmethod
    def default_rng(seed: Any = None) -> Any:
        """A Generator with this seed, or with the system's entropy. A Generator is passed on."""
        return seed if isinstance(seed, Generator) else Generator(seed)


random = sys.modules["brazen.random"] = RandomModule("brazen.random", RandomModule.__doc__)
