"""Batches, epoch after epoch."""

from __future__ import annotations

import operator
import sys
from collections.abc import Generator, Iterator, Mapping, Sized
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from brazen import _random, distributed
from brazen.data._collating import default_collate, on_current_device
from brazen.data._datasets import IterableDataset, rows_at_once, sample_count
from brazen.data._epochs import Batching, Collate, Part, RowEpoch, SampleEpoch, StreamEpoch
from brazen.data._seeding import derived_seed, drawn_seed, permutation, shared_seed


@dataclass
class _Progress:
    """How far an epoch has come."""

    seed: int
    batches: int = 0


def _at_least(least: int, name: str, value: Any) -> int:
    if not hasattr(value, "__index__") or operator.index(value) < least:
        raise ValueError(f"DataLoader: {name} must be an integer from {least}, got {value!r}")
    return operator.index(value)


def _is_stream(dataset: Any) -> bool:
    torch_data = sys.modules.get("torch.utils.data")  # whose streams inherit a __getitem__
    kinds = (IterableDataset, torch_data.IterableDataset) if torch_data else IterableDataset
    return isinstance(dataset, kinds) or not hasattr(dataset, "__getitem__")


class DataLoader:
    """Batches of a dataset, an array or an iterable, on the device of the flags.

    Each iteration is an epoch. Its order and augmentations come from `seed`, or else from brazen's
    random state, and are the same for any num_workers. Each worker keeps prefetch_factor batches
    ready. Under mpirun a rank gets its part of each batch of batch_size, unless split is false.
    """

    def __init__(
        self,
        dataset: Any,
        batch_size: int = 1,
        shuffle: bool = False,
        *,
        num_workers: int = 0,
        collate_fn: Collate | None = None,
        drop_last: bool = False,
        prefetch_factor: int = 2,
        seed: int | None = None,
        split: bool = True,
    ) -> None:
        self.dataset = dataset
        self.batch_size = _at_least(1, "batch_size", batch_size)
        self.shuffle = shuffle
        self.num_workers = _at_least(0, "num_workers", num_workers)
        self.collate_fn = collate_fn
        self.drop_last = drop_last
        self.prefetch_factor = _at_least(1, "prefetch_factor", prefetch_factor)
        self.seed = None if seed is None else _random.checked_seed(seed)
        self.split = split
        self.epoch = 0  # how many have begun
        self._progress: _Progress | None = None  # of the last, unless it ran to its end
        self._is_resuming = False
        if _is_stream(dataset):
            self._check_stream()

    def _check_stream(self) -> None:
        kind = type(self.dataset).__name__
        if not hasattr(self.dataset, "__iter__"):
            raise TypeError(f"DataLoader: a dataset needs __getitem__ or __iter__, got a {kind}")
        if self.shuffle:
            raise ValueError(f"DataLoader: a {kind} has no indices, so it cannot be shuffled")
        if self.num_workers and isinstance(self.dataset, Iterator):
            raise ValueError(
                f"DataLoader: a worker would use up only its own copy of a {kind}; "
                "use num_workers=0, or an object whose __iter__ starts again"
            )

    def __len__(self) -> int:
        return self._batching().batch_count(sample_count(self.dataset))

    def __iter__(self) -> Generator[Any, None, None]:
        if not self._is_resuming or self._progress is None:
            self._progress = _Progress(self._next_seed())
            self.epoch += 1
        self._is_resuming = False
        return self._batches(self._progress)

    def state_dict(self) -> dict[str, int | None]:
        """Plain values that say which batch is next, whatever has been prefetched."""
        return {
            **self._sizes(),
            "epoch": self.epoch,
            "epoch_seed": self._progress.seed if self._progress else None,
            "batches": self._progress.batches if self._progress else 0,
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """If the state is from within an epoch, the next iteration gives the rest of that."""
        source = f"DataLoader.load_state_dict: {getattr(state, 'path', 'the state')}"
        for key in self.state_dict():
            if key not in state:
                raise ValueError(f"{source} lacks {key!r}")
        for key, size in self._sizes().items():
            if state[key] != size:
                raise ValueError(f"{source} has {key!r} {state[key]}, and this loader {size}")
        epoch, batches = (_at_least(0, key, state[key]) for key in ("epoch", "batches"))
        seed = state["epoch_seed"]
        self._progress = None if seed is None else _Progress(_random.checked_seed(seed), batches)
        self.epoch = epoch
        self._is_resuming = True

    def _sizes(self) -> dict[str, int | None]:
        samples = sample_count(self.dataset) if isinstance(self.dataset, Sized) else None
        return {"samples": samples, "batch_size": self.batch_size}

    def _next_seed(self) -> int:
        if self.seed is not None:
            return derived_seed(self.seed, self.epoch)
        if not self.shuffle and self._rows() is not None:
            return 0  # Nothing is random, so an evaluation leaves the random state alone.
        sets_order = self.shuffle or _is_stream(self.dataset)
        return shared_seed() if self.split and sets_order else drawn_seed()

    def _rows(self) -> Any:
        return rows_at_once(self.dataset) if self.collate_fn is None else None

    def _batching(self) -> Batching:
        rank, world_size = (distributed.rank(), distributed.world_size()) if self.split else (0, 1)
        return Batching(self.batch_size, self.drop_last, rank, world_size)

    def _batches(self, progress: _Progress) -> Generator[Any, None, None]:
        outer_share = distributed.batch_share()
        with closing(self._parts(progress.seed, progress.batches)) as parts:
            for part in parts:
                if part is None:
                    break
                batch = on_current_device(part.batch)
                progress.batches += 1
                if self.split:
                    distributed.set_batch_share(part.local_count, part.global_count)
                yield batch
        if self.split:  # This may be an evaluation in the middle of a training step.
            distributed.set_batch_share(*outer_share)
        if self._progress is progress:
            self._progress = None

    def _parts(self, seed: int, first: int) -> Generator[Part | None, None, None]:
        batching, workers = self._batching(), self.num_workers
        collate = self.collate_fn or getattr(self.dataset, "collate_batch", default_collate)
        epoch: StreamEpoch | RowEpoch | SampleEpoch
        if _is_stream(self.dataset):
            epoch = StreamEpoch(self.dataset, batching, collate, seed)
            numbers, workers = range(first, sys.maxsize), min(workers, 1)
        else:
            count = sample_count(self.dataset)
            order = permutation(count, seed) if self.shuffle else np.arange(count)
            numbers = range(first, batching.batch_count(count))
            if whole := self._rows():
                arrays, rows = whole
                epoch = RowEpoch(arrays, order if rows is None else rows[order], batching)
                workers = 0  # Sending a batch would cost more than gathering it.
            else:
                epoch = SampleEpoch(self.dataset, order, batching, collate, seed)
        if workers and numbers:
            from brazen.data._workers import map_in_workers

            workers = min(workers, len(numbers))
            yield from map_in_workers(epoch.load, numbers, workers, self.prefetch_factor)
        else:
            yield from map(epoch.load, numbers)
