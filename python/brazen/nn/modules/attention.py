"""The multi-head attention layer."""

from __future__ import annotations

from typing import Any

from brazen import _core
from brazen._core import Array
from brazen._numpy import asarray
from brazen.nn import functional, init
from brazen.nn.modules.dense import Linear
from brazen.nn.modules.module import Module
from brazen.nn.modules.parameters import blank


class MultiheadAttention(Module):
    """Attention by several heads between projections, in memory linear in the sequences' lengths.

    Unlike PyTorch's, it gives its weights only when asked, and is_causal needs no mask.
    """

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        device: str | None = None,
        dtype: Any = None,
    ) -> None:
        if embed_dim <= 0 or num_heads <= 0 or embed_dim % num_heads != 0:
            raise ValueError(
                "MultiheadAttention: embed_dim must be a positive multiple of num_heads, "
                f"got {embed_dim} and {num_heads}"
            )
        if not 0 <= dropout <= 1:
            raise ValueError(f"MultiheadAttention: the dropout must be from 0 to 1, got {dropout}")
        self.embed_dim, self.num_heads, self.head_dim = embed_dim, num_heads, embed_dim // num_heads
        self.kdim = embed_dim if kdim is None else kdim
        self.vdim = embed_dim if vdim is None else vdim
        self.dropout, self.add_zero_attn, self.batch_first = dropout, add_zero_attn, batch_first

        def array(is_used: bool, *shape: int) -> Array | None:
            return blank(shape, device, dtype) if is_used else None

        is_joined = self.kdim == self.vdim == embed_dim
        self.q_proj_weight = array(not is_joined, embed_dim, embed_dim)
        self.k_proj_weight = array(not is_joined, embed_dim, self.kdim)
        self.v_proj_weight = array(not is_joined, embed_dim, self.vdim)
        self.in_proj_weight = array(is_joined, 3 * embed_dim, embed_dim)
        self.in_proj_bias = array(bias, 3 * embed_dim)
        self.bias_k = array(add_bias_kv, 1, 1, embed_dim)
        self.bias_v = array(add_bias_kv, 1, 1, embed_dim)
        self.out_proj = Linear(embed_dim, embed_dim, bias, device, dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw new values, but for the weight of out_proj, which has this method too."""
        weights = self.q_proj_weight, self.k_proj_weight, self.v_proj_weight, self.in_proj_weight
        for initialise, arrays in (
            (init.xavier_uniform_, weights),
            (init.zeros_, (self.in_proj_bias, self.out_proj.bias)),
            (init.xavier_normal_, (self.bias_k, self.bias_v)),
        ):
            for array in arrays:
                if array is not None:
                    initialise(array)

    def forward(
        self,
        query: Array,
        key: Array,
        value: Array,
        key_padding_mask: Array | None = None,
        need_weights: bool = False,
        attn_mask: Array | None = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Array, Array | None]:
        """The output, and the weights or None. A bool mask is true where a key is hidden."""
        batch, queries, keys = self._checked_extents(query, key, value)
        masks = self._masks(key_padding_mask, attn_mask, batch, queries, keys)
        # From (the operands' axes..., heads, features) to (batch..., heads, positions, features).
        order = (1, 0, 2) if not batch else (0, 2, 1, 3) if self.batch_first else (1, 2, 0, 3)
        q, k, v = (
            x.reshape(*x.shape[:-1], self.num_heads, self.head_dim).transpose(order)
            for x in self._projected(query, key, value)
        )
        if self.bias_k is not None or self.add_zero_attn:
            k, v = self._extended(k, self.bias_k), self._extended(v, self.bias_v)
            if is_causal:  # It must not hide the added keys.
                masks.append(_core.arange(keys) > _core.arange(queries)[:, None])
                is_causal = False
            masks = [functional.pad(mask, (0, k.shape[-2] - keys)) for mask in masks]

        dropout = self.dropout if self.training else 0
        heads, *weights = _core._attend_by_heads(q, k, v, masks, dropout, is_causal, need_weights)
        joined = heads.transpose([order.index(axis) for axis in range(heads.ndim)])
        output = self.out_proj(joined.reshape(query.shape))
        if not need_weights:
            return output, None
        if average_attn_weights:
            return output, weights[0].mean(-3).astype(heads.dtype)
        return output, weights[0]

    def _checked_extents(
        self, query: Array, key: Array, value: Array
    ) -> tuple[tuple[int, ...], int, int]:
        """The batch's shape, and the numbers of queries and of keys."""
        shapes = query.shape, key.shape, value.shape
        rank = len(shapes[0])
        is_length_first = rank == 2 or not self.batch_first
        batch_axes, along = (slice(1, -1), 0) if is_length_first else (slice(0, 1), 1)
        if (
            rank not in (2, 3)
            or len(shapes[1]) != rank
            or shapes[0][batch_axes] != shapes[1][batch_axes]
            or shapes[1][:-1] != shapes[2][:-1]
            or [shape[-1] for shape in shapes] != [self.embed_dim, self.kdim, self.vdim]
        ):
            form = "(batch, {}, {})" if self.batch_first else "({}, batch, {})"
            raise ValueError(
                f"MultiheadAttention: the query, key and value must have shapes "
                f"{form.format('queries', self.embed_dim)}, {form.format('keys', self.kdim)} and "
                f"{form.format('keys', self.vdim)}, or all lack the batch; "
                f"got {shapes[0]}, {shapes[1]} and {shapes[2]}"
            )
        return shapes[0][batch_axes], shapes[0][along], shapes[1][along]

    def _masks(
        self, padding: Any, pairs: Any, batch: tuple[int, ...], queries: int, keys: int
    ) -> list[Array]:
        """Those that were given, in shapes that broadcast to the scores."""
        masks = []
        if padding is not None:
            padding = _checked_mask("key_padding_mask", padding, (*batch, keys))
            masks.append(padding.reshape(*batch, 1, 1, keys))
        if pairs is not None:
            matrices = (batch[0] if batch else 1) * self.num_heads
            pairs = _checked_mask("attn_mask", pairs, (queries, keys), (matrices, queries, keys))
            by_head = (*batch, self.num_heads, queries, keys)
            masks.append(pairs if pairs.ndim == 2 else pairs.reshape(by_head))
        return masks

    def _projected(self, query: Array, key: Array, value: Array) -> list[Array]:
        joined, bias = self.in_proj_weight, self.in_proj_bias
        if joined is not None and query is key is value:
            return list(_core.chunk(functional.linear(query, joined, bias), 3, -1))
        separate = self.q_proj_weight, self.k_proj_weight, self.v_proj_weight
        weights = separate if joined is None else _core.chunk(joined, 3)
        biases = (None,) * 3 if bias is None else _core.chunk(bias, 3)
        return list(map(functional.linear, (query, key, value), weights, biases))

    def _extended(self, heads: Array, learned: Array | None) -> Array:
        """The keys or values, then the learned one if there is one, and then the zero one."""
        shape = (*heads.shape[:-2], 1, self.head_dim)
        parts = [heads]
        if learned is not None:
            by_head = learned.astype(heads.dtype).reshape(shape[-3:])
            parts.append(_core.broadcast_to(by_head, shape))
        if self.add_zero_attn:
            parts.append(_core.zeros(shape, dtype=heads.dtype))
        return _core.concat(parts, axis=-2)


def _checked_mask(name: str, given: Any, *shapes: tuple[int, ...]) -> Array:
    mask = given if isinstance(given, Array) else asarray(given)
    if mask.shape not in shapes:
        allowed = " or ".join(map(str, shapes))
        raise ValueError(f"MultiheadAttention: {name} must have shape {allowed}, got {mask.shape}")
    return mask


__all__ = ["MultiheadAttention"]
