"""Datasets, and the loader in one process."""

import random
from collections import namedtuple

import numpy as np
import pytest

import brazen as bz
from brazen.data import DataLoader, Dataset, IterableDataset, Subset, TensorDataset, random_split


class Squares(Dataset):
    def __getitem__(self, index):
        return np.float32([index, index**2]), index

    def __len__(self):
        return 10


class Noise(IterableDataset):
    def __iter__(self):
        return ((random.random(), number) for number in range(10))


def table() -> TensorDataset:
    numbers = np.arange(10)
    return TensorDataset(bz.asarray(np.float32([numbers, numbers**2]).T), numbers)


def listed(batches) -> list:
    return [[field.tolist() for field in batch] for batch in batches]


def labels(batches) -> list:
    return [batch[-1].tolist() for batch in batches]


@pytest.mark.any_device
@pytest.mark.parametrize("dataset", [Squares, table, Noise])
def test_batches_in_order(dataset) -> None:
    assert labels(DataLoader(dataset(), 4)) == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9]]
    assert labels(DataLoader(dataset(), 4, drop_last=True)) == [[0, 1, 2, 3], [4, 5, 6, 7]]
    assert labels(DataLoader(dataset(), 11, drop_last=True)) == []
    loader = DataLoader(dataset(), 5)
    with bz.flag_scope(amp_level=5):
        x, y = next(iter(loader))
    assert (x.dtype, y.dtype) == (bz.float32, bz.int64)
    assert x.device == y.device == bz.ones(1).device


def test_lengths() -> None:
    assert (len(DataLoader(table(), 4)), len(DataLoader(Squares(), 4, drop_last=True))) == (3, 2)
    for empty in ([], TensorDataset(np.zeros((0, 2))), Subset(table(), [])):
        assert list(DataLoader(empty, 4, shuffle=True, num_workers=1)) == []


def test_each_epoch_has_another_order_that_a_seed_decides() -> None:
    def two_epochs(dataset, **settings):
        loader = DataLoader(dataset, 4, shuffle=True, **settings)
        return listed(loader), listed(loader)

    bz.seed(1)
    first, second = two_epochs(table())
    assert first != second
    assert sorted(label for _, batch in first for label in batch) == list(range(10))
    assert all(x[1] == label**2 for batch in first for x, label in zip(*batch, strict=True))
    bz.seed(1)
    assert two_epochs(Squares()) == (first, second)
    assert two_epochs(table()) != (first, second)

    state = bz.get_rng_state().item()
    assert two_epochs(table(), seed=5) == two_epochs(Squares(), seed=5)
    assert len({repr(each) for seed in (5, 6) for each in two_epochs(table(), seed=seed)}) == 4
    listed(DataLoader(table(), 4))
    assert bz.get_rng_state().item() == state


def test_loading_leaves_the_global_generators_alone() -> None:
    random.seed(0)
    np.random.seed(0)
    expected = random.random(), np.random.rand()
    random.seed(0)
    np.random.seed(0)
    listed(DataLoader(Noise(), 4))
    assert (random.random(), np.random.rand()) == expected


@pytest.mark.parametrize("seed", [None, 3])
@pytest.mark.parametrize("stop", [1, 3, None], ids=["within", "last batch", "between"])
@pytest.mark.parametrize("dataset", [table, Noise])
def test_a_loader_resumes(tmp_path, dataset, stop, seed) -> None:
    def make():
        return DataLoader(dataset(), 4, shuffle=dataset is table, seed=seed)

    loader = make()
    listed(loader)
    batches = iter(loader)
    for count, _ in enumerate(batches, 1):
        if count == stop:
            break
    bz.save({"loader": loader.state_dict(), "random": bz.get_rng_state()}, tmp_path / "state")
    expected = [listed(batches if stop else loader), listed(loader)]

    state, loader = bz.load(tmp_path / "state"), make()
    loader.load_state_dict(state["loader"])
    bz.set_rng_state(state["random"])
    assert [listed(loader), listed(loader)] == expected
    with pytest.raises(ValueError, match="state has 'batch_size' 4, and this loader 5"):
        DataLoader(dataset(), 5).load_state_dict(state["loader"])


def test_after_a_break_the_next_epoch_is_whole() -> None:
    loader = DataLoader(table(), 4)
    next(iter(loader))
    assert len(list(loader)) == 3


def test_a_batch_of_arrays_is_one_indexing() -> None:
    class Counting(np.ndarray):
        reads = 0

        def __getitem__(self, index):
            Counting.reads += 1
            return np.asarray(self)[index]

    dataset = TensorDataset(np.arange(100).view(Counting))
    inner = Subset(Subset(dataset, range(99, 0, -1)), [0, 1, -1, 5])
    assert labels(DataLoader(inner, 3)) == [[99, 98, 1], [94]]
    assert Counting.reads == 2


def test_a_subclass_of_arrays_is_asked_for_its_samples() -> None:
    class Twice(TensorDataset):
        def __getitem__(self, index):
            return (-super().__getitem__(index // 2)[0],)

        def __len__(self):
            return 2 * super().__len__()

    assert labels(DataLoader(Twice(bz.arange(2)), 4)) == [[0, 0, -1, -1]]
    assert labels(DataLoader(Subset(Twice(bz.arange(2)), [3]))) == [[-1]]


@pytest.mark.parametrize("library", [bz, np])
def test_a_write_to_a_batch_leaves_the_dataset(library) -> None:
    x = library.ones(4)
    for batch in DataLoader(x, 2):
        batch += 1
    assert x.tolist() == [1] * 4


def test_collating_keeps_the_structure() -> None:
    Box = namedtuple("Box", "left top")
    samples = [
        {"box": Box(n, n / 2), "name": str(n), "parts": [bz.full(1, n, "bfloat16"), np.float64(n)]}
        for n in range(2)
    ]
    (batch,) = DataLoader(samples, 2)
    assert (batch["box"].left.tolist(), batch["box"].top.tolist()) == ([0, 1], [0, 0.5])
    assert batch["name"] == ["0", "1"]
    assert [(x.dtype, x.shape) for x in batch["parts"]] == [
        (bz.bfloat16, (2, 1)),
        (bz.float64, (2,)),
    ]
    (own,) = DataLoader(table(), 10, collate_fn=lambda samples: (np.array(len(samples)), "text"))
    assert (type(own[0]), own[0].item(), own[1]) == (bz.Array, 10, "text")


def test_jittors_datasets_give_batches() -> None:
    class Numbers(Dataset):
        def __init__(self):
            super().__init__()
            self.set_attrs(total_len=20)

        def __getitem__(self, index):
            return index, index

    assert [len(batch) for batch in labels(Numbers())] == [16, 4]
    dataset = Numbers().set_attrs(batch_size=6, shuffle=True, drop_last=True)
    assert len(dataset) == len(labels(dataset)) == 3
    assert labels(dataset) != labels(dataset)
    assert labels(DataLoader(dataset, 20)) == [list(range(20))]
    assert labels(Squares(batch_size=9))[1] == [9]
    assert [label for _, label in Squares()] == list(range(10))


def test_random_split() -> None:
    parts = random_split(table(), [0.45, 0.55], seed=1)
    members = [[int(label) for _, label in part] for part in parts]
    assert list(map(len, parts)) == [5, 5]
    assert sorted(members[0] + members[1]) == list(range(10)) != members[0] + members[1]
    assert [part.indices.tolist() for part in random_split(Squares(), [5, 5], seed=1)] == members
    bz.seed(0)
    assert len({tuple(random_split(Squares(), [10, 0])[0].indices) for _ in range(2)}) == 2


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (lambda: DataLoader(table(), 0), ValueError, "batch_size must be an integer from 1"),
        (lambda: DataLoader(table(), num_workers=-1), ValueError, "num_workers"),
        (lambda: DataLoader(3), TypeError, "needs __getitem__ or __iter__"),
        (lambda: DataLoader(Noise(), shuffle=True), ValueError, "cannot be shuffled"),
        (lambda: DataLoader(iter([1]), num_workers=1), ValueError, "its own copy"),
        (lambda: list(DataLoader([np.ones(2), np.ones(3)], 2)), ValueError, r"\(2,\) and \(3,\)"),
        (lambda: list(DataLoader([{"a": 1}, {"b": 1}], 2)), ValueError, "same keys"),
        (lambda: list(DataLoader([(1, None)])), TypeError, "got a NoneType"),
        (lambda: list(DataLoader(Dataset())), TypeError, "must define __len__"),
        (lambda: TensorDataset(np.ones(2), np.ones(3)), ValueError, "one length"),
        (lambda: Subset(table(), [10]), IndexError, "index 10 is out of range"),
        (lambda: Subset(table(), [True]), TypeError, "integers"),
        (lambda: random_split(table(), [5, 6]), ValueError, "add up to 10"),
        (lambda: random_split(table(), [0.5, 0.6]), ValueError, "add up to 1,"),
        (lambda: table().set_attrs(batchsize=2), TypeError, "no attribute 'batchsize'"),
    ],
)
def test_bad_input(action, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        action()
