"""With copy=False, memory is truly shared, and nothing that was recorded sees it change."""

import copy
import ctypes
import mmap
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from capsules import Producer
from comparing import assert_all_match, assert_matches, numbered
from numpy.typing import NDArray

import brazen as bz

Pair = tuple[bz.Array, NDArray[Any]]


def borrowed(values: NDArray[Any]) -> Pair:
    host = values.copy()
    return bz.asarray(host, copy=False), host


def lent(values: NDArray[Any]) -> Pair:
    x = bz.asarray(values) * 1
    return x, np.from_dlpack(x, copy=False)


both_ways = pytest.mark.parametrize("share", [borrowed, lent])

WRITES: list[Callable[[Any], Any]] = [
    lambda x: x.__setitem__((1, 2), 50),
    lambda x: x.__iadd__(3),
    lambda x: x.__setitem__(slice(1, None), x[:-1]),
    lambda x: x.__setitem__(slice(None, None, -1), x),
    lambda x: x.__setitem__(([0, 2], [1, 1]), [-1, -2]),
    lambda x: x.__setitem__(x > 8, 0),
    lambda x: x.T[1].__imul__(2),
    lambda x: np.add.at(x, [0, 0], 1),
    lambda x: np.negative(x, out=x),
    lambda x: x.__setitem__(..., 7),
]


@both_ways
@pytest.mark.parametrize("dtype", ["int32", "float32"])
def test_writes_go_through_at_once_and_readers_keep_the_old_values(share: Any, dtype: str) -> None:
    expected = numbered(3, 4, dtype=dtype)
    x, host = share(expected)
    readers = []
    for number, write in enumerate(WRITES):
        readers += [(number, x + 1, expected + 1), (number, x.copy(), expected.copy())]
        write(x)
        write(expected)
        assert host.tolist() == expected.tolist(), number
    assert_all_match(readers)


@both_ways
@pytest.mark.parametrize("dtype", ["int32", "float32"])
def test_after_sync_all_only_the_array_and_its_views_see_a_change(share: Any, dtype: str) -> None:
    values = numbered(3, 4, dtype=dtype)
    x, host = share(values)
    named, row, flat = x + 1, x[1].sync(), x.reshape(-1).sync()
    copies = [x.copy(), x.detach(), +x, bz.array(x), copy.deepcopy(x), x.to_device("cpu"), x.data]
    total, selected = named.sum(), x[x > 5]
    bz.sync_all()
    launched = bz.stats()["kernels_launched"]
    host += 100
    assert_matches(named, values + 1)
    assert bz.stats()["kernels_launched"] == launched
    assert (total.item(), selected.tolist()) == ((values + 1).sum(), values[values > 5].tolist())
    assert_all_match([(0, x, host), (1, row + 1, host[1] + 1), (2, flat, host.ravel())])
    assert all(each.tolist() == values.tolist() for each in copies)


def test_a_stopped_array_sees_a_change() -> None:
    x, host = borrowed(np.zeros(2))
    x.stop_grad()
    bz.sync_all()
    host[0] = 1
    assert (x + 1).tolist() == [2, 1]


def test_readers_that_outlive_the_array_keep_the_old_values() -> None:
    host = np.arange(600)
    same = bz.asarray(host, copy=False).copy()
    differences = bz.asarray(host, copy=False)[:, None] - bz.arange(600)
    total = abs(differences).sum()
    bz.sync_all()
    host[:] = 0
    assert (same[5].item(), differences[7, 2].item()) == (5, 5)
    assert total.item() == abs(np.arange(600)[:, None] - np.arange(600)).sum()


def test_a_sole_reader_never_overwrites_borrowed_memory() -> None:
    host = np.zeros(100_000, np.int64)
    same = bz.asarray(host, copy=False).copy()
    same[3] = 1
    assert (same[3].item(), host.any()) == (1, False)


def test_memory_that_is_borrowed_twice() -> None:
    host = np.arange(6.0)
    whole, tail = bz.asarray(host, copy=False), bz.from_dlpack(host[3:], copy=False)
    before, last = whole * 2, whole[4:].sync()
    tail[...] = whole[:3]
    assert (before.tolist(), (last * 2).tolist()) == ([0, 2, 4, 6, 8, 10], [2, 4])


@pytest.mark.parametrize(
    "pick",
    [
        lambda a: a.T,
        lambda a: a[::-1, :, ::-1],
        lambda a: a[..., ::2].swapaxes(0, 1),
        lambda a: a[1:, None, :, 3],
        lambda a: a[1, 2, 3, ...],
        lambda a: a.imag,
        lambda a: a[:, 1:, 1:3],
        lambda a: a[::-1, ::2, :0:-2].T,
    ],
)
def test_strided_memory_is_shared_both_ways(pick: Any) -> None:
    expected = (numbered(2, 3, 4) * (1 + 2j)).astype(np.complex64)
    host, own = expected.copy(), bz.asarray(expected)
    x, out = bz.asarray(pick(host), copy=False), np.from_dlpack(pick(own), copy=False)
    assert x.tolist() == out.tolist() == pick(expected).tolist()
    x += 1
    out += 1
    pick(expected)[...] += 1
    assert host.tolist() == own.tolist() == expected.tolist()


def test_writes_leave_the_gaps_alone() -> None:
    expected = numbered(7, 9, dtype="float32")
    host = expected.copy()
    x = bz.asarray(host[1::2, 2:6], copy=False)
    for number, write in enumerate(WRITES):
        write(x)
        write(expected[1::2, 2:6])
        assert host.tolist() == expected.tolist(), number


@pytest.mark.parametrize(
    ("values", "dtype", "message"),
    [
        ([1], None, "a list needs a copy"),
        (np.float32(1), None, "a float32 needs a copy"),
        (np.zeros(2), "float32", "a cast from float64 to float32"),
        (np.zeros(2, ">f4"), None, "other order"),
        (np.lib.stride_tricks.sliding_window_view(np.zeros(4), 2), None, "overlap"),
        (np.zeros(2, "i4,i2")["f0"], None, "not whole elements"),
        (np.ndarray((2,), "f4", bytearray(9), offset=1), None, "not aligned"),
        (np.array([2], np.uint8).view(bool), None, "other than 0 and 1"),
    ],
)
def test_what_cannot_be_shared(values: Any, dtype: Any, message: str) -> None:
    with pytest.raises(ValueError, match=message):
        bz.asarray(values, dtype, copy=False)
    assert_matches(
        bz.asarray(values, dtype), np.asarray(values).astype(bz.asarray(values, dtype).dtype)
    )


def test_writes_that_fail_write_nothing() -> None:
    x, host = borrowed(np.arange(3))
    with pytest.raises(IndexError):
        x[bz.arange(2) * 3] = 9
    with pytest.raises(IndexError):
        x[:2] = x[bz.arange(2) * 3]
    assert host.tolist() == x.tolist() == [0, 1, 2]
    host.flags.writeable = False
    for frozen in (host, np.broadcast_to(host, (2, 3))):
        x = bz.asarray(frozen, copy=False)
        with pytest.raises(ValueError, match=r"read-only|broadcast"):
            x[0] = 9
        assert_matches(x, frozen)
    with pytest.raises(BufferError, match="broadcast"):
        x.__dlpack__(copy=False)


def test_lending_changes_no_snapshot_or_copy() -> None:
    for dtype in ("int64", "float32"):
        for keep in (np.asarray, bz.Array.copy, lambda x: x.reshape(1, 2).copy().sync()[0]):
            x = bz.asarray([1, 2], dtype)
            kept = keep(x)
            np.from_dlpack(x, copy=False)[:] = 9
            assert (kept.tolist(), x.tolist()) == ([1, 2], [9, 9])


def test_lent_memory_is_not_copied_and_outlives_its_array() -> None:
    x = (bz.arange(1000) * 2).sync()
    address = x.data.ctypes.data
    host = np.from_dlpack(x, copy=False)
    assert host.ctypes.data == address
    del x
    others = [(bz.arange(1000) * 3).sync() for _ in range(3)]
    assert_matches(others[0], np.arange(1000) * 3)
    assert host.tolist() == list(range(0, 2000, 2))


def test_small_writes_do_not_copy_a_large_array() -> None:
    x, host = borrowed(np.zeros((1000, 1000)))
    bz.reset_peak_bytes()
    before = bz.stats()["peak_bytes"]
    for row in range(20):
        x[row, 3] += x[row - 1, 3] + 1
    assert host[19, 3] == 20
    assert bz.stats()["peak_bytes"] - before < host.nbytes / 8


def test_nothing_packed_is_kept() -> None:
    weights, host = borrowed(numbered(64, 64, dtype="float32") % 5)
    rows = numbered(64, 64, dtype="float32") % 3
    for _ in range(4):
        assert_matches(bz.asarray(rows) @ weights, rows @ host)
        bz.sync_all()
        host += 1


@both_ways
def test_history_keeps_the_old_values(share: Any) -> None:
    x, host = share(np.array([1.0, 2.0]))
    w = bz.asarray(np.array([3.0, 4.0]))
    assert bz.grad(x * x, x).tolist() == [2, 4]
    first = (x * w).sum().sync()
    bz.sync_all()
    host[:] = [5, 6]
    second = (x * w).sum()
    x[...] = bz.asarray(np.array([7.0, 8.0]))
    third = (x * w).sum().sync()
    del x
    bz.sync_all()
    host[:] = 0
    assert [bz.grad(y, w).tolist() for y in (first, second, third)] == [[1, 2], [5, 6], [7, 8]]


def test_a_gradient_through_shared_memory_raises() -> None:
    x, host = borrowed(np.ones(2))
    w = bz.asarray(np.array([3.0, 4.0]))
    x[0] = w[0] * 2
    x[1] = 0
    bz.sync_all()
    with pytest.raises(ValueError, match="shared with another library"):
        bz.grad(x.sum(), w)
    x.update(w)
    assert (bz.grad(x * w, w).tolist(), host.tolist()) == ([3, 4], [3, 4])
    x.stop_grad()
    x += w
    assert (bz.grad(x * w, w).tolist(), host.tolist()) == ([6, 8], [6, 8])


def test_history_that_cannot_keep_a_copy_raises() -> None:
    x, host = borrowed(np.ones(1000))
    w = bz.asarray(np.ones(1000))
    with bz.flag_scope(history_budget=15_000):
        y = (x * w).sum()
        bz.sync_all()
    host[:] = 2
    with pytest.raises(ValueError, match="has been written since it was read"):
        bz.grad(y, w)


def test_the_owner_is_kept_exactly_as_long_as_it_is_needed() -> None:
    host = np.arange(3)
    alive = weakref.ref(host)
    doubled = bz.asarray(host, copy=False) * 2
    del host
    assert alive() is not None
    assert doubled.tolist() == [0, 2, 4]
    for _ in range(10):  # Python runs what is pending between its instructions.
        pass
    assert alive() is None


def test_a_deleter_may_use_brazen_whichever_thread_ends_the_loan() -> None:
    totals = []
    producer = Producer(
        np.ones(1 << 21, np.float32), on_delete=lambda: totals.append(bz.arange(4).sum().item())
    )
    count = (bz.from_dlpack(producer, copy=False) > 0).sum()
    assert producer.deletions == 0
    worker = threading.Thread(target=count.sync)
    worker.start()
    worker.join()
    bz.from_dlpack(np.zeros(1))  # as any exchange does, this runs the deleters that wait
    assert (count.item(), producer.deletions, totals) == (1 << 21, 1, [6])


def test_threads_write_to_their_own_memory() -> None:
    pairs = [borrowed(np.zeros(1 << 20, np.int32)) for _ in range(3)]

    def count(x: bz.Array) -> None:
        for step in range(10):
            x += 1
            bz.sync_all() if step % 3 == 0 else None

    workers = [threading.Thread(target=count, args=(x,)) for x, _ in pairs]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert all((host == 10).all() for _, host in pairs)


def test_loans_that_are_open_at_exit() -> None:
    program = (
        "import numpy as np, brazen as bz\n"
        "x = bz.from_dlpack(np.ones(3), copy=False); y = (x * 2).sync()\n"
        "back = np.from_dlpack(x, copy=False); capsule = y.__dlpack__(copy=False)\n"
        "cycle = [bz.asarray(back, copy=False)]; cycle.append(cycle)\n"
    )
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (0, b"")


def between_guards(values: NDArray[Any], at_end: bool) -> NDArray[Any]:
    """A copy that lies against a page which cannot be read."""
    inner = -(-values.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    pages = np.frombuffer(mmap.mmap(-1, inner + 2 * mmap.PAGESIZE), np.uint8)
    for start in (0, mmap.PAGESIZE + inner):
        address = ctypes.c_void_p(pages.ctypes.data + start)
        assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    start = mmap.PAGESIZE + (inner - values.nbytes if at_end else 0)
    guarded = pages[start : start + values.nbytes].view(values.dtype).reshape(values.shape)
    guarded[...] = values
    return guarded


@pytest.mark.parametrize("dtype", ["int8", "float32"])
@pytest.mark.parametrize("at_end", [False, True])
def test_kernels_need_no_alignment_and_read_nothing_outside(dtype: str, at_end: bool) -> None:
    values = (numbered(131, 131) % 3).astype(dtype)
    guarded = between_guards(values, at_end)
    x = bz.asarray(guarded, copy=False)
    corner = np.s_[2::2, 2:] if at_end else np.s_[:-2:2, :-2]
    assert_matches(bz.asarray(guarded[corner], copy=False) * 2, values[corner] * 2)
    programs: list[Callable[[Any], Any]] = [
        lambda a: a + a.T,
        lambda a: a[::-1, ::-1] * 2,
        lambda a: a.reshape(-1)[::2] * 2,
        lambda a: a.max(axis=0) + a.max(axis=1),
        lambda a: a[:, -1] @ a[0],
        lambda a: (a[:3] @ a)[0] + (a @ a.T)[0] + a @ a[-1],
    ]
    for number, program in enumerate(programs):
        assert program(x).tolist() == program(values).tolist(), number
