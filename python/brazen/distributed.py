"""Data-parallel training. Under mpirun, loaders split each batch and optimizers sum gradients.

Every rank must call the same collectives in the same order, or all of them raise.
"""

from typing import Any

from brazen import _core
from brazen._core import Array

__all__ = [
    "all_gather",
    "all_reduce",
    "barrier",
    "batch_share",
    "broadcast",
    "rank",
    "set_batch_share",
    "world_size",
]

_REDUCTIONS = ("sum", "mean", "prod", "min", "max")  # in the order of C++'s Reduction


def rank() -> int:
    """The number of this process, from 0."""
    return _core._rank()


def world_size() -> int:
    """How many processes the job has: 1 without mpirun."""
    return _core._world_size()


def batch_share() -> tuple[int, int]:
    """What set_batch_share last said, or else 1 and the number of ranks."""
    return _core._batch_share()


def set_batch_share(local_count: int, global_count: int) -> None:
    """Say how many samples of the global batch this rank has. A DataLoader does so by itself."""
    _core._set_batch_share(local_count, global_count)


def all_reduce(x: Any, op: str = "sum") -> Array:
    """A new array with the sum, mean, prod, min or max of every rank's x, element by element."""
    if op not in _REDUCTIONS:
        raise ValueError(f"all_reduce: op cannot be {op!r}; use one of {', '.join(_REDUCTIONS)}")
    return _core._all_reduce(x, _REDUCTIONS.index(op))


def broadcast(x: Any, src: int = 0) -> Array:
    """A new array with the x of rank src. The others give one of the same shape and dtype."""
    return _core._broadcast_from(x, src)


def all_gather(x: Any) -> Array:
    """Every rank's x, joined along the first axis, whose lengths may differ. A scalar is a row."""
    return _core._all_gather(x)


def barrier() -> None:
    """Wait until every rank has come here."""
    _core._barrier()
