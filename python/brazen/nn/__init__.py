"""Layers, losses and the functions behind them, with PyTorch's names and layouts."""

from brazen.nn import functional as functional
from brazen.nn import init as init
from brazen.nn._attention import scaled_dot_product_attention as scaled_dot_product_attention
from brazen.nn.functional import *  # noqa: F403
from brazen.optim import SGD as SGD
from brazen.optim import Adam as Adam
from brazen.optim import AdamW as AdamW
from brazen.optim import Optimizer as Optimizer
from brazen.optim import RMSprop as RMSprop
