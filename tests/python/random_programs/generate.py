"""From a seed and a variation to a program."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from random import Random

from . import shape_steps, value_steps
from .builder import LONG, MEDIUM, SHORT, VERY_LONG, Builder, StepDoesNotFitError, limit_of
from .data import DTYPES
from .program import Program

STEP_WEIGHTS = {
    value_steps.unary: 6,
    value_steps.binary: 12,
    value_steps.with_scalar: 3,
    value_steps.cast: 2,
    value_steps.where: 2,
    value_steps.stencil: 3,
    value_steps.channels: 2,
    value_steps.reduction: 9,
    value_steps.normalise: 7,
    value_steps.contract: 3,
    shape_steps.permute: 7,
    shape_steps.reshape: 7,
    shape_steps.broadcast: 2,
    shape_steps.strided_slice: 4,
    shape_steps.flip: 2,
    shape_steps.index: 1,
    shape_steps.pad: 4,
    shape_steps.concat: 2,
    shape_steps.stack: 2,
    shape_steps.take: 2,
}

# The classes of a program's axes, the most elements in any of its values, and a weight.
SCALES = [
    ([SHORT, SHORT, SHORT, SHORT], 1 << 15, 15),
    ([SHORT, SHORT, MEDIUM], 1 << 17, 25),
    ([SHORT, MEDIUM, MEDIUM], 1 << 19, 15),
    ([SHORT, SHORT, LONG], 1 << 20, 15),
    ([SHORT, MEDIUM, LONG], 1 << 21, 15),
    ([SHORT, SHORT, VERY_LONG], 1 << 21, 15),
    ([LONG, LONG], 1 << 23, 2),  # outputs that outgrow the cache are streamed
]


def _start(seed: int, variation: int) -> Builder:
    structure = Random(seed)
    classes, element_limit, _ = structure.choices(SCALES, [scale[2] for scale in SCALES])[0]
    dtypes = ["float32"] if structure.random() < 0.55 else structure.sample(DTYPES, 2)
    builder = Builder(structure, Random(f"{seed} {variation}"), element_limit, dtypes)
    builder.base_axes = [builder.new_axis(extents) for extents in classes]
    axes = [builder.base_axes[-1]]
    for _ in range(structure.choice([0, 1, 1, 1, 2, 2, 3])):
        axis = structure.choice(builder.base_axes)
        if limit_of(axis, *axes) <= element_limit:
            axes.insert(structure.randint(0, len(axes)), axis)
    builder.input(tuple(axes), dtypes[0])
    return builder


def _choose_syncs(builder: Builder) -> tuple[tuple[str, ...], ...]:
    read = {name for each in builder.statements for name in each.operands}
    computed = [each.name for each in builder.statements if not each.is_input]
    names = [name for name in computed if name not in read or builder.chance(0.06)]
    builder.structure.shuffle(names)
    cut = builder.structure.randint(0, len(names)) if builder.chance(0.2) else 0
    return tuple(tuple(part) for part in (names[:cut], names[cut:]) if part)


def generate(seed: int, variation: int = 0) -> Program:
    builder = _start(seed, variation)
    runs_until_hot, is_named = builder.chance(0.35), builder.chance(0.5)
    steps_left = builder.structure.randint(2, 20 if builder.chance(0.15) else 8)
    while steps_left > 0:
        [step] = builder.structure.choices(list(STEP_WEIGHTS), list(STEP_WEIGHTS.values()))
        count = len(builder.variables)
        with suppress(StepDoesNotFitError):
            step(builder, builder.pick())
            steps_left -= len(builder.variables) > count
            continue
        del builder.variables[count:], builder.statements[count:]
    syncs = _choose_syncs(builder)
    statements = tuple(
        replace(each, is_synced_early=builder.chance(0.03), keeps_name=is_named)
        for each in builder.statements
    )
    return Program(statements, syncs, runs_until_hot).without_dead_code()
