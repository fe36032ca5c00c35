"""Attention, as a function and as a layer."""

from brazen import _core

scaled_dot_product_attention = _core._scaled_dot_product_attention
