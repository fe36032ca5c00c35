"""Linear layers and embeddings."""

from __future__ import annotations

import operator
from math import prod
from typing import Any, Self

from brazen._core import Array
from brazen.nn import functional, init
from brazen.nn.modules.module import Module
from brazen.nn.modules.parameters import Parameter, blank


def initialise_affine(weight: Array, bias: Array | None) -> None:
    """PyTorch's default: uniform within one over the root of the fan-in."""
    bound = max(prod(weight.shape[1:]), 1) ** -0.5
    for array in (weight, bias):
        if array is not None:
            init.uniform_(array, -bound, bound)


class Linear(Module):
    """x @ weight.T + bias over the last axis."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        device: str | None = None,
        dtype: Any = None,
    ) -> None:
        self.in_features, self.out_features = in_features, out_features
        self.weight = blank((out_features, in_features), device, dtype)
        self.bias = blank((out_features,), device, dtype) if bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw new values."""
        initialise_affine(self.weight, self.bias)

    def forward(self, x: Array) -> Array:
        return functional.linear(x, self.weight, self.bias)


class Embedding(Module):
    """Rows that are looked up by index. That of padding_idx starts as zeros and is not trained."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        *,
        _weight: Array | None = None,
        device: str | None = None,
        dtype: Any = None,
    ) -> None:
        if padding_idx is not None:
            if not -num_embeddings <= operator.index(padding_idx) < num_embeddings:
                raise ValueError(
                    f"Embedding: padding_idx {padding_idx} is not among {num_embeddings} rows"
                )
            padding_idx %= num_embeddings
        self.num_embeddings, self.embedding_dim = num_embeddings, embedding_dim
        self.padding_idx = padding_idx
        shape = (num_embeddings, embedding_dim)
        self.weight = blank(shape, device, dtype) if _weight is None else _weight
        if self.weight.shape != shape:
            raise ValueError(
                f"Embedding: the weight must have shape {shape}, got {self.weight.shape}"
            )
        if _weight is None:
            self.reset_parameters()

    @classmethod
    def from_pretrained(
        cls, embeddings: Any, freeze: bool = True, padding_idx: int | None = None
    ) -> Self:
        """With a copy of this matrix as its table."""
        weight = Parameter(embeddings, requires_grad=not freeze)
        if weight.ndim != 2:
            raise ValueError(f"Embedding: the table must be a matrix, got shape {weight.shape}")
        return cls(weight.shape[0], weight.shape[1], padding_idx, _weight=weight)

    def reset_parameters(self) -> None:
        """Draw new values from the standard normal distribution."""
        init.normal_(self.weight)
        if self.padding_idx is not None:
            self.weight[self.padding_idx] = 0
            self.weight.update(self.weight)

    def forward(self, indices: Array) -> Array:
        return functional.embedding(indices, self.weight, self.padding_idx)


__all__ = ["Embedding", "Linear"]
