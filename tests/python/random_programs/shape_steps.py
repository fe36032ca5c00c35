"""Steps that move elements about: views, pads, joins and takes."""

from __future__ import annotations

from .builder import (
    SHORT,
    Axes,
    Axis,
    Builder,
    Factor,
    StepDoesNotFitError,
    Variable,
    extent_of,
    limit_of,
    shape_of,
)
from .data import INTEGERS


def _replaced(axes: Axes, position: int, *replacements: Axis) -> Axes:
    return (*axes[:position], *replacements, *axes[position + 1 :])


def _subscript(b: Builder, x: Variable, position: int, text: str, *axes: Axis) -> Variable:
    return b.add(f"{x}[{':, ' * position}{text}]", _replaced(x.axes, position, *axes))


def reshaped(b: Builder, x: Variable, axes: Axes) -> Variable:
    return x if axes == x.axes else b.call(axes, "reshape", x, shape_of(axes))


def permuted(b: Builder, x: Variable, order: list[int]) -> Variable:
    if order == sorted(order):
        return x
    return b.call(tuple(x.axes[each] for each in order), "permute_dims", x, tuple(order))


def permute(b: Builder, x: Variable) -> Variable:
    return permuted(b, x, b.structure.sample(range(len(x.axes)), len(x.axes)))


def reshape(b: Builder, x: Variable) -> Variable:
    factors = [factor for axis in x.axes for factor in axis]
    if b.chance(0.3):
        b.structure.shuffle(factors)  # no axis of the result then lines up with one of x
    axes: list[Axis] = []
    for factor in factors:
        if axes and b.chance(0.45):
            axes[-1] += (factor,)
        else:
            axes += [(), (factor,)] if b.chance(0.1) else [(factor,)]
    return reshaped(b, x, tuple(axes))


def broadcast(b: Builder, x: Variable) -> Variable:
    position = b.structure.randint(0, len(x.axes))
    before, after = x.axes[:position], x.axes[position:]
    axes = (*before, b.structure.choice(b.base_axes), *after)
    return b.call(axes, "broadcast_to", reshaped(b, x, (*before, (), *after)), shape_of(axes))


def windows(b: Builder, x: Variable, count: int) -> list[Variable]:
    """Slices of one length, each with its own start and direction."""
    position = b.pick_axis(x)
    extent = extent_of(x.axes[position])
    stride = b.structure.choice([1, 1, 1, 2, 3])
    varies = stride == 3  # a step past 2 is an argument of the kernel, and so is its sign
    if varies:
        stride = b.detail.choice([3, 3, 4, 5, 16])
    most = -(-extent // stride)
    length = max(most - b.detail.choice([0, 1, 1, 2, most // 2]), min(most, 2))
    axis = (Factor(length, limit_of(x.axes[position])),)
    span = max((length - 1) * stride + 1, 0)
    slices = []
    for _ in range(count):
        is_reversed = b.chance(0.25) != (varies and b.detail.random() < 0.3)
        start = b.detail.choice([0, extent - span, b.detail.randint(0, extent - span)])
        text = f"{start}:{start + span}:{stride}"
        if is_reversed and span:
            text = f"{start + span - 1}:{start - 1 if start else ''}:{-stride}"
        slices.append(_subscript(b, x, position, text, axis))
    return slices


def strided_slice(b: Builder, x: Variable) -> Variable:
    return windows(b, x, 1)[0]


def flip(b: Builder, x: Variable) -> Variable:
    position = b.pick_axis(x)
    return _subscript(b, x, position, "::-1", x.axes[position])


def index(b: Builder, x: Variable, position: int | None = None) -> Variable:
    position = b.pick_axis(x) if position is None else position
    extent = extent_of(x.axes[position])
    if extent == 0:
        raise StepDoesNotFitError
    return _subscript(b, x, position, str(b.detail.randrange(-extent, extent)))


def pad(b: Builder, x: Variable) -> Variable:
    axes, widths = x.axes, [(0, 0)] * len(x.axes)
    for position in {b.pick_axis(x), b.pick_axis(x)}:
        widest = b.structure.choice([2, 2, 19])
        before = b.detail.randint(0, widest)
        widths[position] = (before, b.detail.randint(0 if before else 1, widest))
        old = axes[position]
        new = Factor(extent_of(old) + sum(widths[position]), limit_of(old) + 2 * widest)
        axes = _replaced(axes, position, (new,))
    return b.call(axes, "pad", x, widths, constant_values=b.scalar(x.dtype))


def _pieces(b: Builder, x: Variable, free_position: int | None) -> list[Variable]:
    def outline(each: Variable) -> Axes:
        return each.axes if free_position is None else _replaced(each.axes, free_position, ())

    matching = [v for v in b.variables if len(v.axes) == len(x.axes) and outline(v) == outline(x)]
    pieces = [x, *b.structure.choices(matching, k=b.structure.randint(1, 3))]
    b.structure.shuffle(pieces)
    return [b.cast(each, x.dtype) for each in pieces]


def concat(b: Builder, x: Variable) -> Variable:
    position = b.pick_axis(x)
    pieces = _pieces(b, x, position)
    joined = [each.axes[position] for each in pieces]
    axis = (Factor(sum(map(extent_of, joined)), sum(map(limit_of, joined))),)
    return b.call(_replaced(x.axes, position, axis), "concat", pieces, axis=position)


def stack(b: Builder, x: Variable) -> Variable:
    position = b.structure.choice([len(x.axes), b.structure.randint(0, len(x.axes))])
    pieces = _pieces(b, x, None)
    axes = (*x.axes[:position], (Factor(len(pieces), len(pieces)),), *x.axes[position:])
    return b.call(axes, "stack", pieces, axis=position)


def take(b: Builder, x: Variable) -> Variable:
    position = b.pick_axis(x)
    extent = extent_of(x.axes[position])
    if 0 in shape_of(x.axes):
        raise StepDoesNotFitError
    if b.chance(0.5):
        axes = (b.structure.choice([*b.base_axes, b.new_axis(SHORT)]),)
        indices = b.input(axes, b.structure.choice(["int32", "int64"]), extent)
    else:
        source = b.structure.choice(b.variables)
        if source.dtype not in INTEGERS:
            source = b.call(source.axes, "multiply", b.cast(source, "float32"), 100.0)
        source = b.cast(source, b.structure.choice(["int32", "int64"]))
        indices = b.call(source.axes, "remainder", source, extent)
    return b.call(_replaced(x.axes, position, *indices.axes), "take", x, indices, axis=position)
