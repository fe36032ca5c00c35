"""Timing the kernels that a piece of a program launches."""

from __future__ import annotations

import math
import numbers
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple

from brazen import _core
from brazen._flags import flag_scope


class KernelProfile(NamedTuple):
    """One row of a profile. Columns 2 to 9 have the places and units of Jittor's."""

    name: str  # its ops, in short
    lines: tuple[str, ...]  # the "file:line" sites that recorded them
    count: int  # type: ignore[assignment]  # of timed runs
    total_ns: int
    mean_ns: float
    min_ns: int
    max_ns: int
    read_bandwidth: float  # in bytes a second, as are the next two
    write_bandwidth: float
    bandwidth: float
    ops: tuple[str, ...]
    launches: int  # that the program asked for
    bytes_read: int  # by one run
    bytes_written: int
    schedule: str
    device: str


class Profile(list[Any]):
    """Once its scope has ended: the columns' names, then a KernelProfile for each kernel."""

    _measured: _core._Profile | None = None

    @property
    def kernels(self) -> list[KernelProfile]:
        """The rows without the header, the costliest first."""
        self._finished()
        return self[1:]

    def write_trace(self, path: str | os.PathLike[str]) -> None:
        """Write the timed runs as a Chrome trace, which Perfetto and chrome://tracing open."""
        self._finished().write_trace(os.fsencode(path))

    def __repr__(self) -> str:
        return "<unfinished profile>" if self._measured is None else self._measured.table().rstrip()

    def _finished(self) -> _core._Profile:
        if self._measured is None:
            raise RuntimeError("a profile is filled when its scope ends; read it after the block")
        return self._measured

    def _fill(self, measured: _core._Profile) -> None:
        self._measured = measured
        self[:] = [KernelProfile._fields, *(KernelProfile(**row) for row in measured.rows())]


def _runs(name: str, value: Any) -> int:
    if not isinstance(value, numbers.Integral):
        raise TypeError(f"profile_scope: {name} must be a whole number of runs, got {value!r}")
    if abs(int(value)) >= 2**63:
        raise OverflowError(f"profile_scope: {name} must fit 64 bits, got {value}")
    return int(value)


def _seconds(value: Any) -> float:
    if value is not None and not isinstance(value, numbers.Real):
        raise TypeError(f"profile_scope: time_limit must be seconds or None, got {value!r}")
    return math.inf if value is None else float(value)


@contextmanager
def profile_scope(
    warmup: int = 0,
    rerun: int = 0,
    *,
    time_limit: float | None = 2.0,
    quiet: bool = False,
    **flags: Any,
) -> Iterator[Profile]:
    """Time each kernel that this thread launches in a `with` block, and then print a table.

    Each launch runs `warmup` times untimed and `1 + rerun` times timed, always on the same
    operands. Its warm-ups stop after `time_limit` seconds, and so do its reruns. Other keywords
    are set as by flag_scope. The scope evaluates nothing itself, so sync inside it.
    """
    options = _runs("warmup", warmup), _runs("rerun", rerun), _seconds(time_limit)
    profile = Profile()
    with flag_scope(**flags) if flags else nullcontext():
        scope = _core._ProfileScope(*options)
        try:
            yield profile
        finally:
            profile._fill(scope.finish())
    if not quiet:
        print(profile)
