"""Finishes the background compiles in the ways of ending that skip the C library's handlers."""

import atexit
import os
import sys

from brazen import _core


def _finish_with_worker(_: object = None) -> None:
    sys.modules["multiprocessing.util"].Finalize(None, _core._finish_compiles, exitpriority=-100)


def _watch_workers() -> None:
    """A forked worker of multiprocessing drops the finalizers it inherits, then runs its own."""
    if util := sys.modules.get("multiprocessing.util"):
        _finish_with_worker()
        util.register_after_fork(_core, _finish_with_worker)


def install() -> None:
    atexit.register(_core._finish_compiles)  # After an uncaught Ctrl-C, Python kills itself.
    _watch_workers()
    os.register_at_fork(after_in_child=_watch_workers)
