"""Timing in this process, and running a measurement in a fresh one."""

import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any


def seconds_for(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def median_seconds(action: Callable[[], object], duration: float) -> float:
    """The median over the calls that fit in `duration` seconds, and at least five."""
    samples: list[float] = []
    deadline = time.perf_counter() + duration
    while len(samples) < 5 or time.perf_counter() < deadline:
        samples.append(seconds_for(action))
    return statistics.median(samples)


def statement_seconds(*statements: tuple[str, dict[str, Any]]) -> list[float]:
    """The median time of each (statement, globals), for work shorter than a call of the clock.

    The statements take turns, so that a change in the machine's speed leaves their ratio alone.
    """
    repeats = 5000
    timers = [timeit.Timer(statement, globals=names) for statement, names in statements]
    rounds = [[timer.timeit(repeats) / repeats for timer in timers] for _ in range(31)]
    return [statistics.median(samples) for samples in zip(*rounds, strict=True)]


def format_seconds(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("us", 1e-6)):
        if seconds >= size * 0.9995:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def in_fresh_process(
    function: Callable[..., Any],
    *arguments: Any,
    python: str = sys.executable,
    environment: Mapping[str, str] | None = None,
) -> Any:
    """Calls a module-level function in a new process whose compile caches are empty.

    The arguments and the result travel as JSON.
    """
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "result.json")
        caches = {
            "BRAZEN_CACHE_DIR": f"{folder}/brazen",
            "CUDA_CACHE_PATH": f"{folder}/cuda",
            "TORCHINDUCTOR_CACHE_DIR": f"{folder}/inductor",
        }
        request = json.dumps([function.__module__, function.__name__, arguments, str(result)])
        variables = {**os.environ, **caches, **(environment or {})}
        subprocess.run([python, __file__, request], env=variables, check=True)
        return json.loads(result.read_text())


def serve(request: str) -> None:
    module, name, arguments, result = json.loads(request)
    function = getattr(importlib.import_module(module), name)
    Path(result).write_text(json.dumps(function(*arguments)))


if __name__ == "__main__":
    serve(sys.argv[1])
