"""Forked processes that load batches ahead of the loop that uses them.

A result goes through a slot, a file in memory, and not through the executor's pipe. That is slower,
and its reader waits for ever if a worker is killed half way through a long message.
"""

from __future__ import annotations

import multiprocessing
import os
import pickle
import signal
import threading
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, suppress
from itertools import islice
from typing import Any

from brazen import _core

_work: Callable[[int], Any]  # in a worker, which inherits it and so needs no pickle of it
_unfinished: dict[ProcessPoolExecutor, Mapping[int, Any]] = {}  # this process's, with their workers
os.register_at_fork(after_in_child=_unfinished.clear)


class WorkerTraceback(Exception):
    """The cause of an exception that a worker raised: where that happened."""


def _start_worker(work: Callable[[int], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # The parent's handler might save a checkpoint.
    signal.set_wakeup_fd(-1)
    _core._use_one_thread()
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _rebuild(kind: type[BaseException], arguments: tuple[Any, ...], state: Any) -> BaseException:
    error = kind.__new__(kind)
    error.args = arguments
    vars(error).update(state)
    return error


class _Rebuilt:
    """Unpickles as an exception, without a call of its constructor."""

    def __init__(self, *parts: Any) -> None:
        self._parts = parts

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, self._parts


def _portable(error: BaseException) -> Any:
    """The closest thing to the error that survives pickling, as many errors do not."""
    candidates = [error, _Rebuilt(type(error), error.args, vars(error))]
    candidates += [_Rebuilt(kind, (str(error),), {}) for kind in type(error).__mro__]
    for candidate in candidates:
        with suppress(Exception):
            if str(pickle.loads(pickle.dumps(candidate))) == str(error):
                return candidate
    return RuntimeError(repr(error))


def _fill(descriptor: int, number: int) -> None:
    def write(outcome: tuple[Any, str | None]) -> None:
        with open(descriptor, "wb", closefd=False) as slot:
            slot.seek(0)
            pickle.dump(outcome, slot, protocol=5)

    try:
        write((_work(number), None))
    except BaseException as error:
        write((_portable(error), traceback.format_exc()))


def _take(descriptor: int) -> Any:
    with open(descriptor, "rb", closefd=False) as slot:
        slot.seek(0)
        value, trace = pickle.load(slot)
    if trace is not None:
        raise value from WorkerTraceback("\n" + trace)
    return value


def _death(processes: list[Any]) -> RuntimeError:
    # The executor ends the others with SIGTERM.
    code = min((each.exitcode for each in processes), key=lambda code: code == -signal.SIGTERM)
    how = f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"
    hint = ", perhaps for want of memory" if code == -signal.SIGKILL else ""
    return RuntimeError(f"DataLoader: a worker {how}{hint}")


def _kill_all() -> None:
    """At exit, an executor waits for its work, and does so before atexit's functions run."""
    for processes in list(_unfinished.values()):
        _kill(processes)


threading._register_atexit(_kill_all)  # type: ignore[attr-defined]


def _kill(processes: Mapping[int, Any]) -> None:
    for process in list(processes.values()):
        process.kill()


def map_in_workers(
    work: Callable[[int], Any], numbers: Iterable[int], workers: int, prefetch_factor: int
) -> Generator[Any, None, None]:
    """As map. However the generator ends, no worker outlives it."""
    waiting = iter(numbers)
    running: deque[tuple[Future[None], int]] = deque()
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start_worker, (work,))
    processes = pool._processes  # Before Python 3.14, there is no other way to kill them.
    with ExitStack() as stack:
        slots = [os.memfd_create("brazen-batch") for _ in range(workers * prefetch_factor)]
        for slot in slots:
            stack.callback(os.close, slot)

        def submit(slot: int) -> None:
            for number in islice(waiting, 1):
                running.append((pool.submit(_fill, slot, number), slot))

        _unfinished[pool] = processes
        try:
            for slot in slots:
                submit(slot)
            while running:
                future, slot = running.popleft()
                future.result()
                value = _take(slot)
                submit(slot)
                yield value
            pool.shutdown()
        except BrokenProcessPool:
            pool.shutdown()
            raise _death(list(processes.values())) from None
        finally:
            if _unfinished.pop(pool, None):  # not in a child, which may collect its copy of this
                _kill(processes)
                pool.shutdown()
