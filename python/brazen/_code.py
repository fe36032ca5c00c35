"""Jittor's way of giving a code op compiler flags."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from typing import Any

from brazen import _core


def compiler_flags(options: Mapping[str, Any]) -> list[str]:
    """The flags in the keys that begin with "FLAGS:". The other keys tune Jittor's own kernels."""
    if not isinstance(options, Mapping):
        raise TypeError(f"compile_options must be a dict, got {type(options).__name__}")
    texts = [key.removeprefix("FLAGS:") for key in map(str, options) if key.startswith("FLAGS:")]
    return [flag for text in texts for flag in shlex.split(text)]


def _set_options(output: _core.Array, options: dict[str, Any]) -> None:
    _core._set_compile_options(output, options)


def install() -> None:
    """Let `output.compile_options = {...}` reach the op that has just been recorded."""
    setattr(_core.Array, "compile_options", property(fset=_set_options))  # noqa: B010
