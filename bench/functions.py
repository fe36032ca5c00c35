"""Every public function beside NumPy's, on small and large float32 input, with its sync."""

import inspect
import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from function_calls import CALLS, FACTORISATIONS, INPUTS, NOT_TIMED, STAND_INS, UNTOUCHED
from measuring import format_seconds, median_seconds, seconds_for

import brazen as bz

SMALL, LARGE = 100, 10_000_000
LARGE_FACTORED = 1_000_000  # A matrix of LARGE elements takes NumPy up to a minute.
SLOWEST_SMALL, SLOWEST_LARGE, MEAN_TARGET = 5.0, 1.2, 2.0


def public_functions() -> Iterator[tuple[str, Any]]:
    """Each once, under a name that the tables or NumPy have."""
    spellings = defaultdict(list)
    for prefix, space in (("", bz), ("linalg.", bz.linalg), ("fft.", bz.fft)):
        for name, member in sorted(vars(space).items()):
            is_own = (getattr(member, "__module__", None) or "").startswith("brazen")
            if name[0] != "_" and inspect.isroutine(member) and is_own:
                spellings[member].append(prefix + name)
    for member, names in spellings.items():
        if NOT_TIMED.isdisjoint(names):
            yield max(names, key=lambda name: (name in CALLS, hasattr(np, name))), member


def call_of(name: str, function: Any) -> str:
    """Unless the table says otherwise, each required parameter takes a vector."""
    if name in CALLS:
        return f"xp.{name}({CALLS[name]})"
    parameters = inspect.signature(function).parameters.values()
    count = sum(p.default is p.empty and p.kind is not p.VAR_KEYWORD for p in parameters)
    return f"xp.{name}({', '.join('xy'[:count])})"


@cache
def values(name: str, size: int, is_for_brazen: bool) -> Any:
    if not is_for_brazen:
        return INPUTS[name](np.random.default_rng(list(name.encode())), size)
    data = values(name, size, False)
    return bz.asarray(data).sync() if isinstance(data, np.ndarray) else data


def prepared(text: str, size: int, namespace: Any) -> Callable[[], Any]:
    used = compile(text, "<call>", "eval").co_names
    names = {name: values(name, size, namespace is bz) for name in INPUTS if name in used}
    return eval(f"lambda: {text}", {"xp": namespace, **names})  # type: ignore[no-any-return]


def synced(call: Callable[[], Any]) -> Callable[[], Any]:
    result = call()
    if isinstance(result, bz.Array):
        return lambda: call().sync()
    if isinstance(result, tuple | list) and all(isinstance(each, bz.Array) for each in result):
        return lambda: bz.sync(call())
    return call


def repeat(call: Callable[[], Any], count: int) -> None:
    for _ in range(count):
        call()


def times(name: str, text: str, size: int) -> tuple[float, float]:
    """brazen's and NumPy's, by turns."""
    calls = synced(prepared(text, size, bz)), prepared(STAND_INS.get(name, text), size, np)
    count = 50 if size == SMALL else 1
    runs = [partial(repeat, call, count) for call in calls]
    if size == SMALL:
        rounds = [[median_seconds(run, 0.004) for run in runs] for _ in range(3)]
    else:
        rounds = [[seconds_for(run) for run in runs]]
        rounds += [
            [seconds_for(run) for run in runs] for _ in range(1 + 3 * (max(rounds[0]) < 0.1))
        ]
    ours, theirs = (min(each) / count for each in zip(*rounds, strict=True))
    return ours, theirs


def report(only: Sequence[str]) -> None:
    print("| Function | 100: brazen | NumPy | Ratio | Large: brazen | NumPy | Ratio |")
    print("|---|---:|---:|---:|---:|---:|---:|")
    small, large = {}, {}
    for name, function in public_functions():
        if name not in only:
            continue
        text = call_of(name, function)
        sizes = SMALL, LARGE_FACTORED if name in FACTORISATIONS else LARGE
        with np.errstate(all="ignore"):
            pairs = [times(name, text, size) for size in sizes]
        small[name], large[name] = (theirs / ours for ours, theirs in pairs)
        cells = [f"{format_seconds(a)} | {format_seconds(b)} | {b / a:.2f}" for a, b in pairs]
        mark = " (NumPy touches nothing)" if name in UNTOUCHED else ""
        print(f"| `{text.removeprefix('xp.')}`{mark} | {' | '.join(cells)} |", flush=True)
    counted = {name: ratio for name, ratio in large.items() if name not in UNTOUCHED}
    for label, ratios, slowest in (
        ("small", small, SLOWEST_SMALL),
        ("large", counted, SLOWEST_LARGE),
    ):
        missed = [f"{name} {ratio:.2f}" for name, ratio in ratios.items() if ratio < 1 / slowest]
        mean = statistics.geometric_mean(ratios.values()) if ratios else math.nan
        print(f"\n{label}: {len(ratios)} functions, geometric mean {mean:.2f}", end="")
        print(f" (target {MEAN_TARGET})" if label == "large" else "")
        print(f"more than {slowest}x slower than NumPy: {', '.join(missed) or 'none'}")
