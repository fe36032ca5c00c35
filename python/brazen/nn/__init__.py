"""Layers, losses and the functions behind them, with PyTorch's names and layouts."""

from brazen.nn import functional as functional
from brazen.nn.functional import *  # noqa: F403
