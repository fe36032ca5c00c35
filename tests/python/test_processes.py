"""Threads, children, Ctrl-C and exit."""

import signal
import subprocess
from pathlib import Path

import pytest
from faulty_runs import finish, hanging_compiler, is_running, run, start, wait_for

import brazen as bz

pytestmark = pytest.mark.own_tiers

# It would take days. `interrupt` fails unless Ctrl-C ends the action.
ENDLESS = """
import pytest, signal, threading
endless = (x[:, None] * x).sin().sum(1)
def interrupt(action):
    timer = threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        action()
    timer.join()
"""


# The timer is a Python thread, so each of these also shows that others run meanwhile.
def test_ctrl_c_ends_every_kind_of_evaluation() -> None:
    script = """
def eager():
    with bz.flag_scope(lazy_execution=False):
        endless + 1
def masked():
    return x[endless > 0].shape
def flushed():
    while True:
        x[0] = endless[-1] + endless.sum()
for bz.flags.tier in ("auto", "interpreted", "compiled"):
    interrupt(endless.sync)
import numpy
interrupt(lambda: numpy.asarray(endless))
interrupt(lambda: memoryview(endless))
printed = (endless + endless.max()).__repr__
for action in (endless.numpy, endless.sum().item, bz.sync_all, eager, masked, printed):
    interrupt(action)
assert endless[0].item() == 0
work()
interrupt(flushed)
"""
    run(ENDLESS + script)


def test_a_programs_own_handler_decides() -> None:
    script = """
work()
calls = []
def handler(number, frame):
    calls.append((x[:3] + 1).tolist())
    if len(calls) == 2:
        raise TimeoutError
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
signal.signal(signal.SIGINT, handler)
threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
with pytest.raises(TimeoutError):
    endless.sync()
assert calls == [[1, 2, 3]] * 2
"""
    run(ENDLESS + script)


def test_ctrl_c_ends_a_wait_for_another_thread_which_then_does_not_hold_up_exit() -> None:
    script = """
other = threading.Thread(target=endless.sync, daemon=True)
other.start()
time.sleep(0.5)
interrupt((x + 1).sync)
assert other.is_alive()
"""
    assert run(ENDLESS + script) == []


def test_ctrl_c_ends_a_wait_for_the_compiler(tmp_path: Path) -> None:
    compiler, children = hanging_compiler(tmp_path)
    script = "del endless; work(); interrupt(bz.sync_all); interrupt(code_op); work()"
    assert run(ENDLESS + script, cache_dir=tmp_path / "cache", cxx=compiler) == []
    assert len(children()) == 2
    wait_for(lambda: not any(map(is_running, children())))


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("work(); sys.exit(5)", 5),
        ("work(); raise KeyboardInterrupt", -signal.SIGINT),
        ("import multiprocessing as m; m.get_context('fork').Process(target=work).start()", 0),
    ],
)
def test_exit_leaves_no_process_and_no_file(ending: str, status: int, tmp_path: Path) -> None:
    compiler, children = hanging_compiler(tmp_path)
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    variables = {"TMPDIR": temporary}
    finish(start(ENDLESS + ending, variables, cache_dir=tmp_path / "cache", cxx=compiler), status)
    (child,) = children()
    wait_for(lambda: not is_running(child))
    assert not list(temporary.iterdir())


def test_an_uncaught_ctrl_c_ends_the_process_as_usual() -> None:
    process = start(
        ENDLESS + "threading.Timer(0.5, os.kill, (os.getpid(), 2)).start(); endless.sync()"
    )
    assert finish(process, -signal.SIGINT)[1][-1] == "KeyboardInterrupt"


def test_threads_lose_no_write_while_one_waits_in_an_op() -> None:
    script = """
from concurrent.futures import ThreadPoolExecutor
sys.setswitchinterval(1e-5)
counts = bz.zeros(4 << 20)
def write(thread):
    with bz.flag_scope(lazy_execution=thread % 2):
        for step in range(40):
            counts[thread + 4 * step] = (x[x > 998].shape[0] > 0) * (thread + 1)
with ThreadPoolExecutor(4) as pool:
    list(pool.map(write, range(4)))
assert counts[:160].tolist() == [1, 2, 3, 4] * 40
"""
    run(script)


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_workers_after_use(method: str, tmp_path: Path) -> None:
    (tmp_path / "worker.py").write_text(
        """
import brazen as bz
def total(step):
    x = bz.arange(1 << 22)
    first = (x % 5 + step).max().item()
    bz.sync_all()
    return first, (x % 5 + step).max().item()
"""
    )
    script = f"""
import multiprocessing
sys.path.append({str(tmp_path)!r})
from worker import total
work()
(bz.arange(1 << 22) % 5 + 1).max().item()  # so that the workers' kernel is being compiled
with multiprocessing.get_context({method!r}).Pool(2) as pool:
    assert pool.map(total, range(6)) == [(4 + step,) * 2 for step in range(6)]
on_both_tiers()
"""
    assert run(script, cache_dir=tmp_path / "cache") == []


def test_a_child_compiles_what_its_parent_had_queued(tmp_path: Path) -> None:
    script = """
work()
if (child := os.fork()) == 0:
    on_both_tiers()
    before = bz.stats()["kernels_interpreted"]
    work()
    sys.exit(bz.stats()["kernels_interpreted"] - before)
assert os.waitpid(child, 0)[1] == 0
"""
    run(script, cache_dir=tmp_path)


def test_fork_while_other_threads_work(tmp_path: Path) -> None:
    script = """
import threading
def busy():
    for round in range(10**9):
        with bz.flag_scope(lazy_execution=round % 2):
            work(1 + round % 5)
for _ in range(2):
    threading.Thread(target=busy, daemon=True).start()
for _ in range(25):
    if (child := os.fork()) == 0:
        work()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
"""
    run(script, {"TMPDIR": tmp_path}, cache_dir=tmp_path / "cache")


PAUSED = """
import signal, threading
bz.flags.tier = "interpreted"
total = bz.zeros(4).sync()
def add_slowly():
    with bz.flag_scope(lazy_execution=False):
        total.__iadd__(one)
one = (x[:15000, None] * x[:15000]).sin().sum() * 0 + 1
"""


def test_a_handler_can_record_while_its_thread_waits_for_another() -> None:
    script = """
signal.signal(signal.SIGINT, lambda *_: total.__iadd__((x[0] + 5) * 2))
other = threading.Thread(target=add_slowly)
other.start()
time.sleep(0.03)
threading.Timer(0.03, os.kill, (os.getpid(), signal.SIGINT)).start()
total += 100
other.join()
time.sleep(0.1)
assert total.tolist() == [111] * 4
"""
    run(PAUSED + script)


def test_no_write_from_a_handler_or_a_gradient_is_lost_in_a_long_op() -> None:
    script = """
class Adding(bz.Function):
    def execute(self, a):
        return a * 2
    def grad(self, gradient):
        time.sleep(0.1)
        total.__iadd__(100)
        return gradient * 2
signal.signal(signal.SIGINT, lambda *_: total.__iadd__(10))
a = bz.ones(3)
other = threading.Thread(target=bz.grad, args=(Adding()(a).sum(), a))
other.start()
time.sleep(0.03)
threading.Timer(0.03, os.kill, (os.getpid(), signal.SIGINT)).start()
add_slowly()
other.join()
time.sleep(0.1)
assert total.tolist() == [111] * 4
"""
    run(PAUSED + script)


def test_ctrl_c_during_a_code_op_ends_the_next_sync() -> None:
    script = """
source = "for (int nap = 0; nap < 100; ++nap) usleep(10000); @out(0) = 1;"
slow = lambda: bz.code([1], "int32", [], cpu_header="#include <unistd.h>", cpu_src=source)
slow().sync()
interrupt(lambda: list(map(bz.sync, [slow(), endless])))
"""
    run(ENDLESS + script)


def test_it_imports_after_a_package_that_used_the_cpp_library() -> None:
    """As PyTorch does. That library's thread-local data then has no fixed place."""
    relocations = subprocess.check_output(["readelf", "-rW", bz._core.__file__], text=True)
    fixed = [line for line in relocations.splitlines() if "TPOFF" in line or "TPREL" in line]
    assert fixed
    assert not [line for line in fixed if "@GLIBCXX" in line and "DTP" not in line]
