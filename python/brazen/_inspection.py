"""How a consumer of the array API finds this namespace and asks what it supports."""

from __future__ import annotations

import sys
from types import ModuleType
from typing import Any

from brazen import _core
from brazen._core import Array
from brazen._dtypes import DTYPES, DType, as_dtype, isdtype
from brazen._flags import flags

VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


def array_namespace(x: Array, /, *, api_version: str | None = None) -> ModuleType:
    """The brazen module, which is the namespace for each revision of the standard."""
    if api_version is not None and api_version not in VERSIONS:
        raise ValueError(f"api_version cannot be {api_version!r}; use one of {', '.join(VERSIONS)}")
    return sys.modules["brazen"]


def _check_device(device: str | None) -> None:
    if device is not None:
        _core.empty(0, device=device)


class Info:
    """The devices, dtypes and optional features of the array API that brazen has."""

    def capabilities(self) -> dict[str, Any]:
        """Which of the standard's optional features there are."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 16}

    def default_device(self) -> str:
        """Where new arrays are made under the current flags."""
        return f"cuda:{flags.device_id}" if flags.use_cuda else "cpu"

    def devices(self) -> tuple[str, ...]:
        """The CPU, and each GPU that the driver lists."""
        return "cpu", *(f"cuda:{index}" for index in range(_core._gpu_count()))

    def default_dtypes(self, *, device: str | None = None) -> dict[str, DType]:
        """The dtype of each kind that is used where none is named."""
        _check_device(device)
        return {
            "real floating": as_dtype(float),
            "complex floating": as_dtype(complex),
            "integral": DTYPES["int64"],
            "indexing": DTYPES["int64"],
        }

    def dtypes(
        self, *, device: str | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The standard's dtypes of these kinds, by name. It has no half precision."""
        _check_device(device)
        return {
            name: dtype
            for name, dtype in DTYPES.items()
            if not name.endswith("float16") and (kind is None or isdtype(dtype, kind))
        }
