"""Element-wise ops that users write as scalar C++."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from brazen import _core
from brazen._core import Array
from brazen._dtypes import as_dtype


class _Op(functools.partial[Array]):
    """A partial, because that reaches the extension without a Python frame."""

    definition: tuple[str, str, dict[str, str], str | None, str]

    def __repr__(self) -> str:
        return f"brazen.elementwise({self.definition[0]!r}, {self.definition[1]!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _make, self.definition


def _make(
    expression: str, arguments: str, grad: dict[str, str], dtype: str | None, header: str
) -> _Op:
    op = _Op(_core._elementwise(expression, arguments, grad, dtype, header))
    op.definition = expression, arguments, grad, dtype, header
    return op


def elementwise(
    expression: str,
    arguments: str | Sequence[str],
    *,
    grad: Mapping[str, str] | None = None,
    dtype: Any = None,
    header: str = "",
) -> Callable[..., Array]:
    """An op that computes a scalar C++ expression for each element, and fuses as built-in ones do.

    `arguments` are names, each of which may have a C++ type: "x, y, int n". Those without one are
    promoted together. `grad` gives an argument's gradient in terms of the arguments, the result
    `out` and its gradient `dout`. `dtype` is the result's, and `header` holds helper functions.

        softplus = elementwise("log1p(exp(x))", "x", grad={"x": "dout / (1 + exp(-x))"})
        y = softplus(x)
    """
    if grad is not None and not isinstance(grad, Mapping):
        raise TypeError('elementwise: grad must map arguments to expressions, as in {"x": "dout"}')
    gradients = dict(grad or {})
    names: list[Any] = list(arguments) if isinstance(arguments, list | tuple) else [arguments]
    for text in (expression, *names, *gradients, *gradients.values(), header):
        if not isinstance(text, str):
            raise TypeError(f"elementwise: source and names must be str, got {type(text).__name__}")
    result = None if dtype is None else as_dtype(dtype).name
    return _make(expression, ", ".join(names), gradients, result, header)
