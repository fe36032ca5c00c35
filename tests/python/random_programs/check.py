"""Runs a program unfused, fused on each tier and in NumPy, and compares them."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import brazen as bz

from . import model
from .data import same_bits, sample
from .program import Program

# A plan is hot after this many scalar operations, a launch counting as the second figure.
HOT_WORK = 1 << 26
LAUNCH_WORK = 1 << 14

TIERS = ("auto", "interpreted", "compiled")


@dataclass(frozen=True)
class Failure:
    kind: str  # stays the same while a failure is shrunk
    detail: str


class _MismatchError(Exception):
    pass


def _require(kind: str, name: str, agrees: Any, actual: np.ndarray, expected: np.ndarray) -> None:
    if np.all(agrees):
        return
    wrong = np.argwhere(~np.asarray(agrees))
    first = tuple(wrong[0].tolist())
    detail = f"{name}{list(first)} is {actual[first]!r}, not {expected[first]!r}"
    raise _MismatchError(Failure(kind, f"{detail}; {len(wrong)} of {actual.size} differ"))


def _unfused_values(program: Program, inputs: dict[str, Any]) -> dict[str, np.ndarray]:
    """Every value, each computed by a kernel of its own and checked against the model."""
    arrays = dict(inputs)
    computed = [each for each in program.statements if not each.is_input]
    with bz.flag_scope(no_fuse=True, tier="interpreted"):
        for each in computed:
            arrays[each.name] = eval(each.expression, arrays)
    bz.sync([arrays[each.name] for each in computed])
    values = {each.name: arrays[each.name].data for each in program.statements}
    operands = {s.name: model.Value(values[s.name], s.dtype) for s in program.statements}
    for each in computed:
        expected = eval(each.expression, {"bz": model.NAMESPACE, **operands})
        if (expected.dtype, expected.values.shape) != (each.dtype, each.shape):
            wanted = f"{expected.dtype}{list(expected.values.shape)}"
            raise _MismatchError(Failure("wrong type", f"{each.name} should be {wanted}"))
        actual = values[each.name]
        kind = "unfused differs from NumPy"
        _require(kind, each.name, expected.accepts(actual), actual, expected.values)
    return values


def _features(arrays: tuple[bz.Array, ...]) -> set[str]:
    kernels = bz.explain(*arrays).kernels
    unrolled = {"unrolled" for kernel in kernels if "unrolled" in kernel.ir}
    return {kernel.schedule for kernel in kernels} | unrolled


def _check(program: Program, reached: Counter[str], tiers: Sequence[str]) -> None:
    inputs: dict[str, Any] = {"bz": bz, "sync": bz.sync, "sample": sample}
    exec(program.inputs_source(), inputs)
    unfused = _unfused_values(program, inputs)
    body = compile(program.body_source(), "<program>", "exec")

    def sync_and_note(*arrays: bz.Array) -> None:
        reached.update(_features(arrays))
        before = bz.stats()["plan_hits"]
        bz.sync(*arrays)
        reached["plan reused"] += bz.stats()["plan_hits"] - before

    def compare_fused(kind: str) -> None:
        arrays = {**inputs, "sync": sync_and_note}
        exec(body, arrays)
        for name in program.outputs:
            actual = arrays[name].data
            _require(kind, name, same_bits(actual, unfused[name]), actual, unfused[name])

    for tier in tiers:
        with bz.flag_scope(tier=tier):
            compare_fused(f"fused differs from unfused on tier {tier}")
        reached[tier] += 1
    if program.runs_until_hot and "compiled" in tiers:
        largest = max(math.prod(each.shape) for each in program.statements)
        misses = bz.stats()["plan_misses"]
        with bz.flag_scope(tier="compiled"):
            for _ in range(HOT_WORK // (largest + LAUNCH_WORK) + 1):
                exec(body, dict(inputs))
                if bz.stats()["plan_misses"] != misses:
                    break
            compare_fused("hot differs from unfused")


def first_failure(
    programs: list[Program], reached: Counter[str] | None = None, tiers: Sequence[str] = TIERS
) -> Failure | None:
    """Runs the programs in turn from an empty plan cache, and counts what they reach."""
    bz.empty_cache()
    try:
        with np.errstate(all="ignore"):
            for program in programs:
                _check(program, Counter() if reached is None else reached, tiers)
    except _MismatchError as mismatch:
        return mismatch.args[0]
    except Exception as error:
        return Failure(type(error).__name__, str(error))
    return None
