"""Holding a function's values and gradients to those of PyTorch's."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

import brazen as bz

# Relative to each element, and to the largest one.
TOLERANCES = {"float16": 2e-3, "float32": 2e-5, "float64": 1e-11}


def normal(*shape: int, seed: int = 0, dtype: str = "float32") -> NDArray[Any]:
    return np.asarray(np.random.default_rng([seed, *shape]).standard_normal(shape), dtype)


def assert_close(actual: Any, expected: Any, label: str = "") -> None:
    """The same shape and dtype, NaN and infinities in the same places, and floats near enough."""
    if isinstance(expected, torch.Tensor):
        expected = expected.detach().numpy()
    actual = np.asarray(actual)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), label
    tolerance = TOLERANCES.get(expected.dtype.name, 0)
    largest = float(np.abs(expected[np.isfinite(expected)]).max(initial=0))
    np.testing.assert_allclose(actual, expected, tolerance, tolerance * largest, err_msg=label)


def _as_list(results: Any) -> list[Any]:
    return list(results) if isinstance(results, tuple | list) else [results]


def _differentiate(
    outputs: tuple[list[Any], list[Any]], targets: tuple[list[Any], list[Any]], seed: int
) -> tuple[list[Any], list[Any]]:
    """The gradients, on each side, of one random weighted sum of the float outputs."""
    ours, theirs = [], []
    for own, other in zip(*outputs, strict=True):
        if other.requires_grad:
            weights = normal(*other.shape, seed=seed + len(ours), dtype=str(own.dtype))
            ours.append((own * bz.asarray(weights)).sum())
            theirs.append((other * torch.tensor(weights)).sum())
    return bz.grad(sum(ours), targets[0]), list(
        torch.autograd.grad(sum(theirs), targets[1], create_graph=True, materialize_grads=True)
    )


def assert_like_torch(
    ours: Callable[..., Any],
    theirs: Callable[..., Any],
    *inputs: Any,
    constants: Sequence[int] = (),
    order: int = 1,
    **options: Any,
) -> None:
    """Calls both with `inputs` and `options`, of which NumPy's arrays become each side's own.

    Compares the results, one or a tuple, and the derivatives up to `order` with respect to each
    float array in `inputs` whose position is not in `constants`.
    """

    def call(function: Callable[..., Any], convert: Callable[..., Any]) -> tuple[Any, Any]:
        def own(value: Any) -> Any:
            return convert(value) if isinstance(value, np.ndarray) else value

        arguments = [own(each) for each in inputs]
        targets = [arguments[position] for position in varied]
        for target in targets:
            if isinstance(target, torch.Tensor):
                target.requires_grad_()
        keywords = {name: own(value) for name, value in options.items()}
        return _as_list(function(*arguments, **keywords)), targets

    varied = [
        position
        for position, each in enumerate(inputs)
        if isinstance(each, np.ndarray) and each.dtype.kind == "f" and position not in constants
    ]
    outputs, targets = zip(call(ours, bz.asarray), call(theirs, torch.tensor), strict=True)
    levels = [outputs]
    for level in range(order if varied else 0):
        levels.append(_differentiate(levels[-1], targets, seed=100 * (level + 1)))
    bz.sync([each for own, _ in levels for each in own])
    for level, sides in enumerate(levels):
        for number, (own, other) in enumerate(zip(*sides, strict=True)):
            assert_close(own, other, f"derivative {level}, number {number}")


def assert_function_like_torch(name: str, *inputs: Any, **options: Any) -> None:
    """The same, for the function of one name in both nn.functional modules."""
    ours, theirs = getattr(bz.nn.functional, name), getattr(torch.nn.functional, name)
    assert_like_torch(ours, theirs, *inputs, **options)
