"""Optimizers with PyTorch's update rules, and Jittor's `step(loss)`."""

from brazen.optim import lr_scheduler
from brazen.optim._algorithms import SGD, Adam, AdamW, RMSprop
from brazen.optim._optimizer import LossScaling, Optimizer

__all__ = ["SGD", "Adam", "AdamW", "LossScaling", "Optimizer", "RMSprop", "lr_scheduler"]
