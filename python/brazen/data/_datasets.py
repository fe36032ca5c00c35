"""Collections of samples."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from brazen import _core, _random
from brazen._core import Array
from brazen._structure import exact_array
from brazen.data._collating import default_collate
from brazen.data._epochs import Batching
from brazen.data._seeding import permutation, shared_seed

_JITTOR_BATCH_SIZE = 16


def sample_count(dataset: Any) -> int:
    """Not always the dataset's len, which counts batches once it has a batch size."""
    if isinstance(dataset, Dataset):
        if dataset.total_len is not None:
            return dataset.total_len
        if type(dataset).__len__ is Dataset.__len__:
            return dataset._count()
    return len(dataset)


class Dataset:
    """Samples by index. A subclass defines __getitem__, and __len__ or total_len.

    As in Jittor, once it has been given any of a loader's settings, here or by set_attrs,
    iterating over it gives batches. Until then it gives samples.
    """

    total_len: int | None = None
    batch_size: int | None = None
    shuffle = False
    drop_last = False
    num_workers = 0
    split_batches = True

    def __init__(
        self,
        batch_size: int | None = None,
        shuffle: bool | None = None,
        drop_last: bool | None = None,
        num_workers: int | None = None,
    ) -> None:
        settings = dict(
            batch_size=batch_size, shuffle=shuffle, drop_last=drop_last, num_workers=num_workers
        )
        if given := {name: value for name, value in settings.items() if value is not None}:
            self.set_attrs(**given)

    def __class_getitem__(cls, sample_type: Any) -> type:
        return cls

    def set_attrs(self, **attributes: Any) -> Any:
        """Set total_len, batch_size, shuffle, drop_last, num_workers or an attribute of the
        subclass, and return the dataset."""
        for name in attributes:
            if not hasattr(self, name):
                raise TypeError(
                    f"set_attrs: a {type(self).__name__} has no attribute {name!r}; the settings "
                    "are total_len, batch_size, shuffle, drop_last and num_workers"
                )
        if self.batch_size is None:
            self.batch_size = _JITTOR_BATCH_SIZE
        for name, value in attributes.items():
            setattr(self, name, value)
        return self

    def collate_batch(self, batch: list[Any]) -> Any:
        """Make a batch from a list of samples."""
        return default_collate(batch)

    def __getitem__(self, index: int) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __getitem__")

    def __len__(self) -> int:
        count = self._count() if self.total_len is None else self.total_len
        if self.batch_size is None:
            return count
        return Batching(self.batch_size, self.drop_last).batch_count(count)

    def __iter__(self) -> Iterator[Any]:
        if self.batch_size is None:
            return (self[index] for index in range(sample_count(self)))
        from brazen.data._loader import DataLoader  # which imports this module

        loader = DataLoader(
            self,
            self.batch_size,
            self.shuffle,
            drop_last=self.drop_last,
            num_workers=self.num_workers,
            split=self.split_batches,
        )
        return iter(loader)

    def _count(self) -> int:
        """The samples of one of brazen's own datasets."""
        raise TypeError(f"{type(self).__name__} must define __len__ or set total_len")


class IterableDataset:
    """A stream of samples. A subclass defines __iter__, which starts it again."""

    def __class_getitem__(cls, sample_type: Any) -> type:
        return cls

    def __iter__(self) -> Iterator[Any]:
        raise NotImplementedError(f"{type(self).__name__} must define __iter__")


class TensorDataset(Dataset):
    """Arrays of one length, whose rows are the samples. A batch is one indexing of each.

    NumPy's arrays are not copied, so they may be maps of large files.
    """

    def __init__(self, *arrays: Any) -> None:
        self.tensors = tuple(x if isinstance(x, np.ndarray) else exact_array(x) for x in arrays)
        shapes = [x.shape for x in self.tensors]
        if () in shapes or len({shape[0] for shape in shapes}) != 1:
            raise ValueError(f"TensorDataset: needs arrays of one length, got the shapes {shapes}")
        _core.sync([x for x in self.tensors if isinstance(x, Array)])  # once, not in every batch

    def __getitem__(self, index: Any) -> tuple[Any, ...]:
        return tuple(x[index] for x in self.tensors)

    def _count(self) -> int:
        return len(self.tensors[0])


class Subset(Dataset):
    """The samples of a dataset at these indices."""

    def __init__(self, dataset: Any, indices: Any) -> None:
        chosen, count = np.array(indices), sample_count(dataset)
        if chosen.ndim != 1 or (chosen.size and chosen.dtype.kind not in "iu"):
            raise TypeError(
                f"Subset: needs a list of integers, got {chosen.dtype} of shape {chosen.shape}"
            )
        if (wrong := chosen[(chosen < -count) | (chosen >= count)]).size:
            raise IndexError(f"Subset: index {wrong[0]} is out of range for {count} samples")
        self.dataset = dataset
        self.indices: NDArray[np.int64] = chosen.astype(np.int64) % max(count, 1)

    def __getitem__(self, index: int) -> Any:
        return self.dataset[self.indices[index].tolist()]

    def collate_batch(self, batch: list[Any]) -> Any:
        return getattr(self.dataset, "collate_batch", default_collate)(batch)

    def _count(self) -> int:
        return len(self.indices)


def rows_at_once(dataset: Any) -> tuple[Any, NDArray[np.int64] | None] | None:
    """The array or tuple of arrays whose rows are the samples, and which rows if not all.

    None if samples must be loaded singly, as when a subclass changes them.
    """

    def is_plain(kind: type[Dataset]) -> bool:
        return all(
            getattr(getattr(dataset, name, None), "__func__", None) is getattr(kind, name)
            for name in ("__getitem__", "collate_batch")
        )

    if isinstance(dataset, Array | np.ndarray):
        return dataset, None
    if is_plain(TensorDataset):
        return dataset.tensors, None
    if is_plain(Subset) and (whole := rows_at_once(dataset.dataset)):
        arrays, rows = whole
        return arrays, dataset.indices if rows is None else rows[dataset.indices]
    return None


def random_split(
    dataset: Any, lengths: Sequence[float], *, seed: int | None = None
) -> list[Subset]:
    """Subsets with no sample in common, of these lengths or of these fractions of the whole."""
    count = sample_count(dataset)
    if any(isinstance(each, float | np.floating) for each in lengths):
        if min(lengths) < 0 or not math.isclose(sum(lengths), 1, rel_tol=1e-6):
            raise ValueError(f"random_split: fractions must add up to 1, got {list(lengths)}")
        sizes = [math.floor(count * each) for each in lengths]
        for extra in range(count - sum(sizes)):
            sizes[extra % len(sizes)] += 1
    else:
        sizes = [operator.index(each) for each in lengths]  # type: ignore[arg-type]
    if sum(sizes) != count or min(sizes, default=0) < 0:
        raise ValueError(f"random_split: lengths must add up to {count}, got {list(lengths)}")
    order = permutation(count, shared_seed() if seed is None else _random.checked_seed(seed))
    ends = accumulate(sizes)
    return [Subset(dataset, order[end - size : end]) for size, end in zip(sizes, ends, strict=True)]
