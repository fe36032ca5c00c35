"""The programs that the engines are compared on: plain array code over a namespace `xp`."""

from . import images, loops, models, science
from .registry import PROGRAMS, Array, Function, Input, Program

__all__ = [
    "PROGRAMS",
    "Array",
    "Function",
    "Input",
    "Program",
    "images",
    "loops",
    "models",
    "science",
]
