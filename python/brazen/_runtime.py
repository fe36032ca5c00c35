"""Control of evaluation, and insight into it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from brazen import _core
from brazen._core import Array


@dataclass(frozen=True)
class Kernel:
    """One kernel that a sync would launch."""

    schedule: str  # "map", "row", "column", "split", "tile", "product", "pipeline" or "opaque"
    ops: tuple[str, ...]
    lines: tuple[str, ...]  # the "file:line" sites that recorded the ops
    bytes_read: int
    bytes_written: int
    ir: str = field(repr=False)
    source: str = field(repr=False)


@dataclass(frozen=True)
class RefusedMerge:
    """Why a value between two kernels is stored and not fused into its readers."""

    op: str
    line: str
    reason: str


@dataclass(frozen=True, repr=False)
class Explanation:
    """What a sync would do. Print it to read the kernels' source."""

    kernels: list[Kernel]
    refused_merges: list[RefusedMerge]
    text: str
    _drawing: _core._Drawing = field(compare=False)

    def __repr__(self) -> str:
        return self.text

    def to_dot(self) -> str:
        """The fused graph in Graphviz's language, with each kernel as a cluster of its ops."""
        return self._drawing.dot()

    def to_svg(self) -> str:
        """A picture of the fused graph. Needs Graphviz's `dot` on PATH."""
        return self._drawing.svg()

    def _repr_html_(self) -> str:
        return self._drawing.html()


def explain(*arrays: Array | Sequence[Array]) -> Explanation:
    """The kernels that syncing the arrays would launch. Compiles and runs nothing."""
    kernels, merges, text, drawing = _core._explain(*arrays)
    return Explanation(
        [Kernel(*fields) for fields in kernels],
        [RefusedMerge(*fields) for fields in merges],
        text,
        drawing,
    )


def sync_all(wait: bool = True) -> None:
    """Store every live pending array that no other pending op reads.

    If some cannot be stored, the rest are, and the first error is raised. With `wait`, it also
    waits for the GPU and for the kernels that are being compiled.
    """
    _core._sync_all(bool(wait))


def stats() -> dict[str, int]:
    """The process's counts of kernels, plans, nodes and bytes."""
    return _core._stats()


def reset_peak_bytes() -> None:
    """Start stats()["peak_bytes"] again from the bytes now in use."""
    _core._reset_peak_bytes()


def empty_cache() -> None:
    """Forget every plan and hand pooled memory back to the system. Compiled kernels stay."""
    _core._empty_cache()
