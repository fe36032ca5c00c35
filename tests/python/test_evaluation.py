"""sync, explain and stats, and the lifetime of what is recorded."""

import gc
import inspect
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import brazen as bz


def is_stored(*arrays: bz.Array) -> bool:
    return not bz.explain(*arrays).kernels


def this_line() -> str:
    return f"{__file__}:{sys._getframe(1).f_lineno}"


def test_sync_stores_views_densely_and_returns_the_array() -> None:
    x = bz.asarray([[1, 2], [3, 4]])
    view, total = x.T, x + 1
    assert not is_stored(view)
    assert view.sync() is view
    bz.sync([total], wait=True)
    launched = bz.stats()["kernels_launched"]
    assert view.data.flags.c_contiguous
    assert (view.tolist(), total.tolist()) == ([[1, 3], [2, 4]], [[2, 3], [4, 5]])
    assert bz.stats()["kernels_launched"] == launched


def test_sync_all_goes_on_past_bad_arrays() -> None:
    # In a process of its own, where no other test's arrays are alive.
    program = """
import brazen as bz, pytest
x = bz.asarray([1, 2, 3])
inner = x + 1
earlier, bad, later = inner * 2, x[bz.arange(4)], x * 3
pytest.raises(IndexError, bz.sync_all)
assert not bz.explain(earlier, later).kernels and bz.explain(inner).kernels
huge, last = bz.ones(2**56), x * 4
pytest.raises(MemoryError, bz.sync_all)
assert not bz.explain(last).kernels
del huge
bz.sync_all()
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_explain_reports_kernels_without_running_them() -> None:
    x = bz.asarray(np.ones((8, 100), np.float32))
    y, line = bz.softmax(x), this_line()
    before = bz.stats()
    explanation = bz.explain(y)
    (kernel,) = explanation.kernels
    assert (kernel.schedule, kernel.lines) == ("row", (line,))
    assert (kernel.bytes_read, kernel.bytes_written) == (3200, 3200)
    assert {"max", "exp", "sum"} <= set(kernel.ops)
    assert kernel.source in str(explanation)
    assert not explanation.refused_merges
    for count in ("kernels_launched", "kernels_compiled"):
        assert bz.stats()[count] == before[count]


def test_explain_says_why_a_merge_was_refused() -> None:
    with bz.flag_scope(no_fuse=True):
        inner, line = bz.exp(bz.asarray([1.0, 2.0])), this_line()
        (merge,) = bz.explain(inner + 1).refused_merges
    assert (merge.op, merge.line) == ("exp", line)
    assert "no_fuse" in merge.reason


def test_ops_written_in_python_carry_the_users_line() -> None:
    x = bz.asarray([1, 2])
    results, line = [bz.pad(x, 1), np.ones(2) + x, bz.asarray(x, "int8")], this_line()
    assert {site for kernel in bz.explain(results).kernels for site in kernel.lines} == {line}


def test_lines_stay_right_when_code_objects_come_and_go() -> None:
    x = bz.asarray([1, 2])
    for number in range(200):
        result = eval(compile("\n" * number + "x + 1", f"file{number}", "eval"), {"x": x})
        assert bz.explain(result).kernels[0].lines == (f"file{number}:{number + 1}",)


def test_stats_follow_memory() -> None:
    gc.collect()
    bz.empty_cache()
    bz.reset_peak_bytes()
    before = bz.stats()
    x = bz.asarray(np.zeros(4096, np.uint8))
    assert bz.stats()["bytes_in_use"] == before["bytes_in_use"] + 4096
    del x
    assert bz.stats() == before | {"peak_bytes": before["bytes_in_use"] + 4096}


def test_a_chain_is_freed_with_its_last_handle() -> None:
    gc.collect()
    before = bz.stats()["live_nodes"]
    x = bz.zeros(2)
    for _ in range(50):
        x = -x
    assert bz.stats()["live_nodes"] > before + 50
    del x
    assert bz.stats()["live_nodes"] == before


def test_calls_leak_neither_nodes_nor_references() -> None:
    x, extent, rows = bz.asarray([[1, 2], [3, 4]]), int("1000"), [[1, 2]]

    def counts() -> tuple[int, ...]:
        gc.collect()
        watched = (x, extent, rows, bz.Array, bz.int64)
        return (bz.stats()["live_nodes"], *map(sys.getrefcount, watched))

    def calls() -> None:
        bz.sync(x.sync(), bz.concat([x, rows]) * extent, x.astype(x.dtype))
        x.broadcast_to((extent, 2, 2)).reshape(extent, -1)[:extent, 0].sum(axis=0)
        with pytest.raises(ValueError, match="reshape"):
            x.reshape(extent, extent)

    before = counts()
    for _ in range(20):
        calls()
    assert counts() == before


def test_threads_record_and_sync_a_shared_graph() -> None:
    def work(shared: bz.Array, factor: int) -> bool:
        return (shared * factor).tolist() == [2 * factor, 3 * factor] and shared.tolist() == [2, 3]

    with ThreadPoolExecutor(4) as pool:
        for _ in range(100):
            assert all(pool.map(work, [bz.asarray([1, 2]) + 1] * 8, range(8)))


def test_functions_have_help() -> None:
    assert str(inspect.signature(bz.argmax)) == "(x, axis=None, *, keepdims=False, out=None)"
    assert str(inspect.signature(bz.ones(1).argmax)) == "(axis=None, *, keepdims=False, out=None)"
    for name, function in inspect.getmembers(bz, inspect.isbuiltin):
        assert function.__doc__, name
