"""Layers, losses and the functions behind them, with PyTorch's names and layouts."""

from brazen.nn import functional as functional
from brazen.nn._attention import scaled_dot_product_attention as scaled_dot_product_attention
from brazen.nn.functional import *  # noqa: F403
