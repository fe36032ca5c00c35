"""The loader's worker processes."""

import multiprocessing
import os
import random
import signal
import subprocess
import sys
import time
import traceback

import numpy as np
import pytest
import torch
from faulty_runs import finish, is_running, wait_for
from targets import environment_with

import brazen as bz
from brazen.data import DataLoader, transforms

pytestmark = pytest.mark.own_tiers


class Calling:
    def __init__(self, function, count=12):
        self.function, self.count = function, count

    def __getitem__(self, index):
        return self.function(index)

    def __len__(self):
        return self.count


class Stream:
    def __iter__(self):
        return map(augmented, range(12))


def augmented(index):
    crop = transforms.RandomCrop(1)(np.arange(256, dtype=np.uint8).reshape(16, 16))
    draws = random.random(), np.random.rand(), bz.rand(()), torch.rand(())
    return index, transforms.ToTensor()(crop), *draws


@pytest.fixture(autouse=True)
def nothing_is_left():
    before = set(os.listdir("/proc/self/fd"))
    yield
    assert multiprocessing.active_children() == []
    new = (f"/proc/self/fd/{number}" for number in set(os.listdir("/proc/self/fd")) - before)
    assert not [path for path in new if "brazen-batch" in os.path.realpath(path)]


@pytest.mark.parametrize("dataset", [Calling(augmented), Stream()], ids=["indexed", "stream"])
def test_any_number_of_workers_gives_the_same_batches(dataset) -> None:
    def two_epochs(workers):
        bz.seed(0)
        loader = DataLoader(dataset, 5, isinstance(dataset, Calling), num_workers=workers)
        batches = [batch for _ in range(2) for batch in loader]
        return [bz.concat(field).ravel().tolist() for field in zip(*batches, strict=True)]

    expected = two_epochs(0)
    assert all(len(set(draws)) == 24 for draws in expected[2:])
    assert len(set(expected[1])) > 16
    assert two_epochs(1) == two_epochs(3) == expected


def test_workers_load_ahead_but_not_far(tmp_path) -> None:
    def noted(index):
        (tmp_path / str(index)).touch()
        return os.getpid(), np.full(100_000 - index % 5, index)

    loader = DataLoader(Calling(noted, 50), num_workers=2, prefetch_factor=3)
    batches = iter(loader)
    assert next(batches)[0].item() != os.getpid()
    wait_for(lambda: len(list(tmp_path.iterdir())) == 7)
    time.sleep(0.1)
    assert (len(list(tmp_path.iterdir())), loader.state_dict()["batches"]) == (7, 1)
    assert [set(x.numpy().flat) for _, x in batches] == [{n} for n in range(1, 50)]


@pytest.mark.cuda
def test_workers_stay_on_the_cpu_while_the_parent_uses_a_gpu() -> None:
    bz.ones(4).sync()
    dataset = Calling(lambda index: (bz.full(2, index) * 2, bz.ones(1).device), 2)
    ((x, devices),) = DataLoader(dataset, 2, num_workers=1)
    assert (x.device, x.tolist(), devices) == ("cuda:0", [[0, 0], [2, 2]], ["cpu", "cpu"])


class Fussy(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} and {second}")


def holding_a_function():
    error = LookupError("no")
    error.function = lambda: None
    return error


def of_a_local_class():
    class Local(ZeroDivisionError):
        pass

    return Local("here")


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (lambda: FileNotFoundError(2, "No such file", "a.png"), FileNotFoundError),
        (lambda: Fussy(1, 2), Fussy),
        (holding_a_function, LookupError),
        (of_a_local_class, ZeroDivisionError),
    ],
)
def test_a_workers_exception_reaches_the_caller_in_its_turn(make, kind) -> None:
    def failing_at_five(index):
        if index == 5:
            raise make()
        return index

    seen = []
    with pytest.raises(kind) as raised:
        seen.extend(x.tolist() for x in DataLoader(Calling(failing_at_five), 2, num_workers=2))
    assert (seen, str(raised.value)) == ([[0, 1], [2, 3]], str(make()))
    report = "".join(traceback.format_exception(raised.value))
    assert "in failing_at_five" in report and "sample 5" in report


@pytest.mark.parametrize(
    ("end", "message"),
    [
        (lambda: signal.raise_signal(signal.SIGKILL), "killed by signal 9"),
        (lambda: os._exit(3), "exited with status 3"),
    ],
)
def test_a_dead_worker_is_an_error(end, message: str) -> None:
    dataset = Calling(lambda index: end() if index == 5 else np.ones(1 << 18))
    with pytest.raises(RuntimeError, match=message):
        list(DataLoader(dataset, num_workers=2))


def test_leaving_the_loop_ends_workers_that_are_busy() -> None:
    loader = DataLoader(Calling(lambda index: index and time.sleep(600)), num_workers=2)
    for _ in loader:
        assert len(multiprocessing.active_children()) == 2
        break
    assert multiprocessing.active_children() == []
    with pytest.raises(ZeroDivisionError):
        for batch in loader:
            _ = 1 / batch.item()


def test_loaders_can_run_side_by_side() -> None:
    loader = DataLoader(Calling(int), 5, num_workers=1)
    assert [(x - y).tolist() for x, y in zip(loader, loader, strict=True)] == [[0] * 5] * 2 + [
        [0, 0]
    ]


STUCK = """
import multiprocessing, signal, sys, time, brazen as bz
signal.signal(signal.SIGINT, signal.default_int_handler)
class Stuck(bz.data.Dataset):
    total_len = 9
    def __getitem__(self, index):
        return index and time.sleep(600)
batches = iter(bz.data.DataLoader(Stuck(), num_workers=2))
next(batches)
print(*(worker.pid for worker in multiprocessing.active_children()), flush=True)
if sys.argv[1] == "waiting":
    next(batches)
while sys.argv[1] == "training":
    time.sleep(0.01)
"""


@pytest.mark.parametrize(
    ("state", "number"),
    [
        ("waiting", signal.SIGINT),
        ("training", signal.SIGINT),
        ("waiting", signal.SIGKILL),
        ("done", 0),
    ],
)
def test_no_worker_outlives_the_program(state: str, number: int) -> None:
    process = subprocess.Popen(
        [sys.executable, "-c", STUCK, state],
        env=environment_with(None),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
    )
    workers = list(map(int, process.stdout.readline().split()))
    assert len(workers) == 2
    # A terminal sends Ctrl-C to the whole group.
    (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
    _, log = finish(process, -number)
    assert log.count("KeyboardInterrupt") == (number == signal.SIGINT)
    wait_for(lambda: not any(map(is_running, workers)))
