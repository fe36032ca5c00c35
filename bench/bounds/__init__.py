"""The least time that this machine could take over a program: for its memory or its arithmetic."""

from .machine import Bound, bound_of

__all__ = ["Bound", "bound_of"]
