"""What is imported at its first use. Networks would double the time that the import takes."""

from importlib import import_module
from typing import Any

MODULES = ("data", "nn", "optim", "quant")


def find(name: str) -> Any:
    if name == "Module":
        return find("nn").Module
    if name not in MODULES:
        raise AttributeError(f"module 'brazen' has no attribute {name!r}")
    return import_module(f"brazen.{name}")


def names() -> list[str]:
    return sorted({*vars(import_module("brazen")), *MODULES, "Module"})
