"""bz.profile_scope. Nothing here depends on how long a kernel takes."""

import json
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from measuring import growth, normal

import brazen as bz

any_device = pytest.mark.any_device


def scope(warmup: int = 0, rerun: int = 0, **flags: Any) -> Any:
    return bz.profile_scope(warmup, rerun, time_limit=None, quiet=True, **flags)


def next_line() -> str:
    return f"{__file__}:{sys._getframe(1).f_lineno + 1}"


def counts(report: bz.Profile) -> dict[str, int]:
    return {kernel.name: kernel.count for kernel in report.kernels}


@pytest.fixture
def x() -> bz.Array:
    return bz.asarray(normal(100))


@any_device
def test_a_row_describes_its_kernel(x: bz.Array, capsys: pytest.CaptureFixture[str]) -> None:
    with bz.profile_scope(2, 5, time_limit=None) as report:
        line = next_line()
        (x * 2 < 1).sync()
        assert report == []
    header, row = report
    assert isinstance(report, list)
    assert row[header.index("count")] == row.count == 6
    assert (row.ops, row.lines, row.launches) == (("multiply", "less"), (line,), 1)
    assert (row.bytes_read, row.bytes_written, row.device) == (400, 100, x.device)
    assert row.min_ns <= row.mean_ns <= row.max_ns <= row.total_ns
    assert row.mean_ns * 6 == pytest.approx(row.total_ns)
    assert row.bandwidth * row.mean_ns / 1e9 == pytest.approx(500)
    assert row.read_bandwidth == pytest.approx(4 * row.write_bandwidth)
    printed = capsys.readouterr().out
    assert printed == f"{report}\n"
    assert f"multiply less  {Path(line).name}\n" in printed


@any_device
def test_a_plan_hit_reports_its_own_line_and_bytes() -> None:
    short, long = bz.asarray(normal(1000)), bz.asarray(normal(3000))
    (short + 1).sync()
    with growth() as grown, scope() as report:
        line = next_line()
        (long + 1).sync()
    assert (grown["plan_hits"], grown["plan_misses"]) == (1, 0)
    assert [(row.lines, row.bytes_read) for row in report.kernels] == [((line,), 12000)]


def network() -> bz.Array:
    x, w = bz.asarray(normal(4096, 64)), bz.asarray(normal(64, 64))
    return bz.tanh(x @ w) @ w.T


def chain() -> bz.Array:
    """Too long for one kernel, so that each later one writes over its input."""
    y = bz.asarray(normal(500))
    for _ in range(80):
        y = y + bz.sin(y) / 100
    return y


def rows() -> bz.Array:
    return bz.asarray(normal(20, 50))


def scatter_add() -> bz.Array:
    table = rows()
    return bz.grad(bz.sum(table[bz.asarray([3, 3, 7])] ** 2), table)


def put() -> bz.Array:
    y = (rows() + 1).sync()
    y[bz.asarray([1, 5, 1])] += 2
    return y


PROGRAMS = [
    pytest.param(network, "pipeline", id="pipeline"),
    pytest.param(lambda: rows() @ rows().T, "product", id="product", marks=any_device),
    pytest.param(lambda: bz.softmax(rows()), "row", id="row", marks=any_device),
    pytest.param(lambda: bz.sum(bz.asarray(normal(1 << 20))), None, id="total"),
    pytest.param(chain, "map", id="in place", marks=any_device),
    pytest.param(scatter_add, "opaque", id="scatter-add", marks=any_device),
    pytest.param(put, "opaque", id="put", marks=any_device),
    pytest.param(lambda: bz.cumsum(rows(), 1) + 1, "opaque", id="scan", marks=any_device),
    pytest.param(lambda: bz.nonzero(rows() > 0)[0], "opaque", id="nonzero", marks=any_device),
]


@pytest.mark.parametrize(("warmup", "rerun"), [(0, 0), (1, 0), (2, 4)])
@pytest.mark.parametrize(("program", "schedule"), PROGRAMS)
def test_every_launch_is_counted_and_no_value_changes(
    program: Callable[[], bz.Array], schedule: str | None, warmup: int, rerun: int
) -> None:
    with growth() as grown, scope(warmup, rerun) as report:
        got = program().numpy()
    np.testing.assert_array_equal(got, program().numpy())
    assert sum(row.launches for row in report.kernels) == grown["kernels_launched"] > 0
    assert all(row.count == row.launches * (rerun + 1) for row in report.kernels)
    assert schedule is None or schedule in {row.schedule for row in report.kernels}


@pytest.mark.parametrize("program", [network, scatter_add, lambda: bz.softmax(rows())[::2]])
def test_it_agrees_with_explain(program: Callable[[], bz.Array]) -> None:
    def facts(kernels: list[Any]) -> set[Any]:
        return {(k.schedule, k.ops, k.lines, k.bytes_read, k.bytes_written) for k in kernels}

    y = program()
    planned = facts(bz.explain(y).kernels)
    with scope() as report:
        y.sync()
    assert facts(report.kernels) == planned


def test_a_put_that_must_copy_says_so() -> None:
    y = bz.asarray(normal(1000))
    kept = y.data
    with scope(rerun=2) as report:
        y[bz.asarray([4])] = 1
        y.sync()
    (row,) = [row for row in report.kernels if "put" in row.ops]
    assert (row.name, row.bytes_written) == ("copy put", 4004)
    assert kept[4] != 1 == y[4].item()


@pytest.mark.emulated
def test_only_the_kernel_is_between_the_events() -> None:
    """The emulator's clock counts a microsecond for each launch or copy."""
    with bz.flag_scope(use_cuda=0):
        on_host = bz.asarray(normal(500))
    with scope(rerun=3) as report:
        bz.sync(chain(), on_host + 1)
    assert {(row.min_ns, row.max_ns) for row in report.kernels} == {(1000, 1000)}


def test_sizes_have_rows_of_their_own_up_to_a_bound() -> None:
    with scope() as report:
        for length in [100, *range(100, 140)]:
            (bz.asarray(normal(length)) + 1).sync()
    launches = {row.bytes_read: row.launches for row in report.kernels if row.name == "add"}
    assert launches == {4 * length: 1 for length in range(100, 116)} | {400: 2}
    assert counts(report)["add (other sizes)"] == 24


def test_the_time_limit_leaves_one_run(x: bz.Array) -> None:
    with bz.profile_scope(10**12, 10**12, time_limit=0, quiet=True) as report:
        (x + 1).sync()
    assert counts(report) == {"add": 1}


def test_the_time_limit_ends_endless_reruns(x: bz.Array) -> None:
    with bz.profile_scope(2**63 - 1, 2**63 - 1, time_limit=0.01, quiet=True) as report:
        (x + 1).sync()
    assert report.kernels[0].launches == 1


def test_it_counts_what_runs_inside_and_evaluates_nothing(x: bz.Array) -> None:
    earlier, unrelated = x + 1, x * 3
    with scope() as report:
        earlier.sync()
        later = x - 1
    assert counts(report) == {"add": 1}
    assert bz.explain(unrelated).kernels
    assert bz.explain(later).kernels


def test_an_empty_profile_says_why() -> None:
    with scope() as report, pytest.raises(RuntimeError, match="when its scope ends"):
        _ = report.kernels
    assert len(report) == 1
    assert "sync" in str(report)


def test_scopes_nest(x: bz.Array) -> None:
    with scope(rerun=1) as outer:
        with scope(rerun=4) as inner:
            (x + 1).sync()
        (x * 2).sync()
    assert counts(inner) == {"add": 5}
    assert counts(outer) == {"add": 5, "multiply": 2}


def test_scopes_may_end_out_of_order_and_on_another_thread(x: bz.Array) -> None:
    first, second = scope(rerun=1), scope(rerun=2)
    first_report, second_report = first.__enter__(), second.__enter__()
    (x + 1).sync()
    ender = threading.Thread(target=first.__exit__, args=(None, None, None))
    ender.start()
    ender.join()
    (x * 2).sync()
    second.__exit__(None, None, None)
    assert counts(first_report) == {"add": 3}
    assert counts(second_report) == {"add": 3, "multiply": 3}


def test_each_thread_has_its_own(x: bz.Array) -> None:
    reports = []

    def work() -> None:
        (x - 1).sync()
        with scope(rerun=1) as own:
            (x * 2).sync()
        reports.append(own)

    with scope(rerun=2) as report:
        worker = threading.Thread(target=work)
        worker.start()
        (x + 1).sync()
        worker.join()
    assert [counts(report), counts(reports[0])] == [{"add": 3}, {"multiply": 2}]


@any_device
def test_an_error_ends_the_scope(x: bz.Array, capsys: pytest.CaptureFixture[str]) -> None:
    bad = bz.take(x, bz.arange(101) + 0)
    with pytest.raises(IndexError), bz.profile_scope(1, 2, time_limit=None) as report:
        bz.sync((x + 1).sync(), bad)
    (x + 1).sync()
    assert counts(report)["add"] == 3
    assert not capsys.readouterr().out


def test_other_keywords_are_flags(x: bz.Array) -> None:
    with scope(no_fuse=1) as report:
        (x * 2 + 1).sync()
    assert counts(report) == {"multiply": 1, "add": 1}
    assert not bz.flags.no_fuse


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("warmup", -1, ValueError),
        ("rerun", -1, ValueError),
        ("rerun", 1.5, TypeError),
        ("rerun", 2**63, OverflowError),
        ("time_limit", float("nan"), ValueError),
        ("time_limit", "1", TypeError),
        ("reruns", 1, AttributeError),
    ],
)
def test_a_bad_option_is_named(name: str, value: Any, error: type[Exception]) -> None:
    with pytest.raises(error, match=name), bz.profile_scope(**{name: value}):
        pass


@any_device
def test_the_trace_has_each_timed_run(x: bz.Array, tmp_path: Path) -> None:
    name = 'a"b\\c\né\x1b.py'
    with scope(1, 2) as report:
        exec(compile("(x + 1).sync(); bz.sum(x).sync()", name, "exec"))
    report.write_trace(tmp_path / "trace.json")
    trace = json.loads((tmp_path / "trace.json").read_text(encoding="utf-8"))
    runs = [event for event in trace["traceEvents"] if event["ph"] == "X"]
    assert [run["name"] for run in runs] == 3 * ["add"] + 3 * ["sum"]
    assert runs[0]["args"]["lines"] == [f"{name}:1"]
    assert sorted(runs, key=lambda run: run["ts"]) == runs
    for row in report.kernels:
        durations = [run["dur"] for run in runs if run["name"] == row.name]
        assert 1000 * sum(durations) == pytest.approx(row.total_ns)
    assert {"name": x.device} in [event["args"] for event in trace["traceEvents"]]
    assert trace["otherData"] == {"runs_left_out": 0}
    assert "c\\x0aé\\x1b.py:1" in str(report)


def test_a_trace_that_cannot_be_written_raises(tmp_path: Path) -> None:
    with scope() as report:
        pass
    with pytest.raises(FileNotFoundError, match="missing"):
        report.write_trace(tmp_path / "missing" / "trace.json")
