"""The blocks of a transformer, and stacks of them."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from typing import Any, ClassVar

from brazen._core import Array
from brazen.nn import functional
from brazen.nn.modules.attention import MultiheadAttention
from brazen.nn.modules.containers import ModuleList
from brazen.nn.modules.dense import Linear
from brazen.nn.modules.module import Module
from brazen.nn.modules.norms import LayerNorm
from brazen.nn.modules.reshaping import Dropout


class _Block(Module):
    _has_memory: ClassVar[bool]

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: str | Callable[[Array], Array] = "relu",
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
        device: str | None = None,
        dtype: Any = None,
    ) -> None:
        if not callable(activation) and activation not in ("relu", "gelu"):
            raise ValueError(
                f"{type(self).__name__}: activation cannot be {activation!r}; "
                "use 'relu', 'gelu' or a function"
            )
        common: dict[str, Any] = {"bias": bias, "device": device, "dtype": dtype}

        def attention() -> MultiheadAttention:
            return MultiheadAttention(d_model, nhead, dropout, batch_first=batch_first, **common)

        self.self_attn = attention()
        if self._has_memory:
            self.multihead_attn = attention()
        self.linear1 = Linear(d_model, dim_feedforward, **common)
        self.dropout = Dropout(dropout)
        self.linear2 = Linear(dim_feedforward, d_model, **common)
        for number in range(1, 4 if self._has_memory else 3):
            self.add_module(f"norm{number}", LayerNorm(d_model, layer_norm_eps, **common))
            self.add_module(f"dropout{number}", Dropout(dropout))
        self.norm_first = norm_first
        self.activation = activation if callable(activation) else getattr(functional, activation)

    def _feed_forward(self, x: Array) -> Any:
        return self.linear2(self.dropout(self.activation(self.linear1(x))))

    def _with_residuals(self, x: Array, *branches: Callable[[Array], Array]) -> Array:
        for number, branch in enumerate(branches, 1):
            norm, dropout = getattr(self, f"norm{number}"), getattr(self, f"dropout{number}")
            x = x + dropout(branch(norm(x))) if self.norm_first else norm(x + dropout(branch(x)))
        return x


def _attending(
    attention: Module,
    memory: Array | None,
    mask: Array | None,
    padding: Array | None,
    is_causal: bool,
) -> Callable[[Array], Any]:
    """To the memory, or without one to the input itself."""

    def attend(x: Array) -> Any:
        source = x if memory is None else memory
        return attention(
            x, source, source, key_padding_mask=padding, attn_mask=mask, is_causal=is_causal
        )[0]

    return attend


class TransformerEncoderLayer(_Block):
    """Self-attention and then a feed-forward network, each with a residual and a layer norm."""

    _has_memory = False

    def forward(
        self,
        src: Array,
        src_mask: Array | None = None,
        src_key_padding_mask: Array | None = None,
        is_causal: bool = False,
    ) -> Array:
        own = _attending(self.self_attn, None, src_mask, src_key_padding_mask, is_causal)
        return self._with_residuals(src, own, self._feed_forward)


class TransformerDecoderLayer(_Block):
    """TransformerEncoderLayer with attention to an encoder's output in the middle."""

    _has_memory = True

    def forward(
        self,
        tgt: Array,
        memory: Array,
        tgt_mask: Array | None = None,
        memory_mask: Array | None = None,
        tgt_key_padding_mask: Array | None = None,
        memory_key_padding_mask: Array | None = None,
        tgt_is_causal: bool = False,
        memory_is_causal: bool = False,
    ) -> Array:
        own = _attending(self.self_attn, None, tgt_mask, tgt_key_padding_mask, tgt_is_causal)
        across = _attending(
            self.multihead_attn, memory, memory_mask, memory_key_padding_mask, memory_is_causal
        )
        return self._with_residuals(tgt, own, across, self._feed_forward)


class _Stack(Module):
    def _repeat(self, layer: Module, count: int, norm: Module | None) -> None:
        self.layers = ModuleList(deepcopy(layer) for _ in range(count))
        self.num_layers, self.norm = count, norm

    def _run(self, x: Array, /, *arguments: Any, **keywords: Any) -> Any:
        for layer in self.layers:
            x = layer(x, *arguments, **keywords)
        return x if self.norm is None else self.norm(x)


class TransformerEncoder(_Stack):
    """Copies of a layer, which start with the same weights, and then perhaps a norm."""

    def __init__(self, encoder_layer: Module, num_layers: int, norm: Module | None = None) -> None:
        self._repeat(encoder_layer, num_layers, norm)

    def forward(
        self,
        src: Array,
        mask: Array | None = None,
        src_key_padding_mask: Array | None = None,
        is_causal: bool = False,
    ) -> Any:
        return self._run(src, mask, src_key_padding_mask, is_causal)


class TransformerDecoder(_Stack):
    """Copies of a decoder layer, and then perhaps a norm. It is called as one of them is."""

    def __init__(self, decoder_layer: Module, num_layers: int, norm: Module | None = None) -> None:
        self._repeat(decoder_layer, num_layers, norm)

    def forward(self, tgt: Array, memory: Array, *masks: Any, **keywords: Any) -> Any:
        return self._run(tgt, memory, *masks, **keywords)


__all__ = [
    "TransformerDecoder",
    "TransformerDecoderLayer",
    "TransformerEncoder",
    "TransformerEncoderLayer",
]
