"""Data-parallel training under mpirun."""

import os

_share = (1, 1)


def rank() -> int:
    """The number of this process, from 0."""
    return int(os.environ.get("OMPI_COMM_WORLD_RANK", "0"))


def world_size() -> int:
    """How many processes the job has: 1 without mpirun."""
    return int(os.environ.get("OMPI_COMM_WORLD_SIZE", "1"))


def set_batch_share(local_count: int, global_count: int) -> None:
    """Say how many samples of the current global batch this rank has."""
    global _share
    _share = (local_count, global_count)
