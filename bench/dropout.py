"""Dropout with its random numbers, beside PyTorch's."""

import statistics
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
from comparison import POOLED_MALLOC
from measuring import format_seconds, in_fresh_process, seconds_for

SHAPE = (4099, 1536)
RATE = 0.1
TARGET = 2


def time_library(name: str) -> tuple[float, float]:
    """The seconds, and the share of the elements that were dropped."""
    library = import_module(name)
    x = library.asarray(np.ones(SHAPE, np.float32))
    runs: dict[str, Callable[[], Any]] = {
        "brazen": lambda: library.where(library.rand(*SHAPE) < RATE, 0, x / (1 - RATE)).sync(),
        "torch": lambda: library.nn.functional.dropout(x, RATE),
    }
    dropped = float(np.mean(runs[name]().numpy() == 0))
    if name == "brazen":
        library.sync_all()  # waits for the compiler
    return statistics.median(seconds_for(runs[name]) for _ in range(15)), dropped


def report(peer_python: str) -> bool:
    """Says whether the right share was dropped."""
    ours, dropped = in_fresh_process(time_library, "brazen")
    theirs, _ = in_fresh_process(
        time_library, "torch", python=peer_python, environment=POOLED_MALLOC
    )
    times = f"{format_seconds(ours)} against PyTorch's {format_seconds(theirs)}"
    print(f"dropout: {times}, {theirs / ours:.1f}x (target {TARGET}x)\n", flush=True)
    return bool(abs(dropped - RATE) < 1e-3)
