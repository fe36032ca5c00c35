"""One pass over a dataset: which samples make each batch, and which of them are this rank's."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from brazen._core import Array
from brazen._numpy import asarray
from brazen.data._collating import emptied
from brazen.data._seeding import derived_seed, load_sample, run_seeded

Collate = Callable[[list[Any]], Any]


class Part(NamedTuple):
    """This rank's share of a batch."""

    batch: Any
    local_count: int
    global_count: int


@dataclass(frozen=True)
class Batching:
    batch_size: int
    drop_last: bool
    rank: int = 0
    world_size: int = 1

    def batch_count(self, samples: int) -> int:
        whole, rest = divmod(samples, self.batch_size)
        return whole + bool(rest and not self.drop_last)

    def positions(self, number: int, samples: int) -> range:
        """Those of a batch among all the epoch's samples."""
        return range(samples)[number * self.batch_size :][: self.batch_size]

    def own(self, positions: range) -> range:
        """The first ranks take what is left over, so rank 0 always has a sample."""
        each, extra = divmod(len(positions), self.world_size)
        start = self.rank * each + min(self.rank, extra)
        return positions[start : start + each + (self.rank < extra)]

    def collated(self, positions: range, sample_at: Callable[[int], Any], collate: Collate) -> Part:
        own = self.own(positions)
        batch = collate([sample_at(position) for position in own or positions[:1]])
        return Part(batch if own else emptied(batch), len(own), len(positions))


@dataclass(frozen=True)
class RowEpoch:
    """Over the rows of an array, or of a tuple of them."""

    arrays: Any
    order: NDArray[np.int64]
    batching: Batching

    def load(self, number: int) -> Part:
        positions = self.batching.positions(number, len(self.order))
        own = self.batching.own(positions)
        # Even in order they are gathered: a write to a slice would change the dataset.
        rows = self.order[own.start : own.stop]
        indices = asarray(rows)

        def gathered(x: Any) -> Any:
            return x[indices] if isinstance(x, Array) else x[rows]

        is_tuple = isinstance(self.arrays, tuple)
        batch = tuple(map(gathered, self.arrays)) if is_tuple else gathered(self.arrays)
        return Part(batch, len(own), len(positions))


@dataclass(frozen=True)
class SampleEpoch:
    """Over a dataset that gives its samples singly."""

    dataset: Any
    order: NDArray[np.int64]
    batching: Batching
    collate: Collate
    seed: int

    def load(self, number: int) -> Part:
        positions = self.batching.positions(number, len(self.order))
        return run_seeded(
            derived_seed(self.seed, number, self.batching.rank),
            lambda: self.batching.collated(positions, self._sample_at, self.collate),
        )

    def _sample_at(self, position: int) -> Any:
        return load_sample(self.dataset, int(self.order[position]), (self.seed, position))


@dataclass
class StreamEpoch:
    """Over an iterable. Every rank reads all of it, with the same random numbers."""

    dataset: Any
    batching: Batching
    collate: Collate
    seed: int
    _stream: Iterator[Any] | None = None
    _batches_read: int = 0

    def load(self, number: int) -> Part | None:
        """None after the end. The numbers must rise, and any that are left out are skipped."""
        samples: list[Any] = []
        while self._batches_read <= number:
            samples = run_seeded(derived_seed(self.seed, self._batches_read), self._read)
            self._batches_read += 1
        if self.batching.batch_count(len(samples)) == 0:
            return None
        return run_seeded(
            derived_seed(self.seed, number, self.batching.rank),
            lambda: self.batching.collated(range(len(samples)), samples.__getitem__, self.collate),
        )

    def _read(self) -> list[Any]:
        if self._stream is None:
            self._stream = iter(self.dataset)
        samples = list(islice(self._stream, self.batching.batch_size))
        if len(samples) < self.batching.batch_size:
            self._stream = iter(())
        return samples
