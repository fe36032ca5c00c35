"""Makes a failing run small enough to read.

A run is several variations of one program. Every edit is made to all of them, so a failure that
needs one variation to meet another's plan survives.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from .check import Failure
from .program import Program, Statement

Edit = Callable[[Program], Program]


def _only_output(name: str, program: Program) -> Program:
    names = [each.name for each in program.statements]
    return replace(program, syncs=((name,),)) if name in names else program


def _without_output(name: str, program: Program) -> Program:
    syncs = (tuple(each for each in names if each != name) for names in program.syncs)
    return replace(program, syncs=tuple(filter(None, syncs)))


def _with_statements(change: Callable[[Statement], Statement], program: Program) -> Program:
    return replace(program, statements=tuple(map(change, program.statements)))


def _as_input(name: str, each: Statement) -> Statement:
    if each.name != name or each.is_input:
        return each
    return Statement(name, f"sample({each.shape}, {each.dtype!r}, 1)", each.shape, each.dtype)


def _bypassed(name: str, slot: int, program: Program) -> Program:
    """Makes a statement a copy of an operand that has its shape and dtype."""
    types = {each.name: (each.shape, each.dtype) for each in program.statements}

    def change(each: Statement) -> Statement:
        operands = each.operands
        if each.name != name or slot >= len(operands) or types[operands[slot]] != types[name]:
            return each
        return replace(each, expression=operands[slot])

    return _with_statements(change, program)


def _edits(program: Program) -> Iterator[Edit]:
    yield partial(replace, runs_until_hot=False)
    yield partial(_with_statements, partial(replace, is_synced_early=False))
    names = [each.name for each in program.statements if not each.is_input]
    for name in names:
        yield partial(_only_output, name)
    for name in reversed(names):
        yield partial(_without_output, name)
        yield partial(_with_statements, partial(_as_input, name))
        yield from (partial(_bypassed, name, slot) for slot in range(2))


def _size(programs: list[Program]) -> int:
    size = 0
    for program in programs:
        size += len(program.outputs) + program.runs_until_hot
        for each in program.statements:
            size += 1 + len(each.operands) + ("(" in each.expression) + each.is_synced_early
    return size


def shrink(
    programs: list[Program], failure: Failure, run: Callable[[list[Program]], Failure | None]
) -> tuple[list[Program], Failure]:
    def adopt(candidate: list[Program]) -> None:
        nonlocal programs, failure
        if candidate and _size(candidate) < _size(programs):
            found = run(candidate)
            if found is not None and found.kind == failure.kind:
                programs, failure = candidate, found

    size = None
    while size != _size(programs):
        size = _size(programs)
        for position in reversed(range(len(programs))):
            adopt(programs[:position] + programs[position + 1 :])
        for edit in _edits(programs[-1]):
            adopt([edit(program).without_dead_code() for program in programs])
    return programs, failure
