"""Steps that compute: element-wise ops, reductions, and the two together."""

from __future__ import annotations

from typing import Any

from . import model
from .builder import Axes, Builder, StepDoesNotFitError, Variable, shape_of
from .data import FLOATS
from .shape_steps import index, permuted, reshaped, windows

REDUCTIONS = ["sum", "prod", "mean", "var", "std", "max", "min", "argmax", "argmin", "any", "all"]


def _without_nans(b: Builder, x: Any) -> Any:
    """The sign of a NaN is unspecified, so no op may read it."""
    if not isinstance(x, Variable) or x.dtype not in FLOATS:
        return x
    return b.call(x.axes, "where", b.call(x.axes, "isnan", x), 1.0, x)


def _aligned(b: Builder, x: Variable, other: Variable) -> tuple[Axes, Variable, Variable]:
    """Permutes and expands the two until they broadcast, with like axes matched."""
    axes, places = list(x.axes), []
    for axis in other.axes:
        free = [place for place, own in enumerate(axes) if own == axis and place not in places]
        places.append(b.structure.choice(free) if free and b.chance(0.9) else len(axes))
        if places[-1] == len(axes):
            axes.append(axis)
    x = reshaped(b, x, x.axes + ((),) * (len(axes) - len(x.axes)))
    other = permuted(b, other, sorted(range(len(places)), key=places.__getitem__))
    first = min(places, default=len(axes))
    spread = tuple(axes[place] if place in places else () for place in range(first, len(axes)))
    return tuple(axes), x, reshaped(b, other, spread)


def _partner(b: Builder, x: Variable) -> Variable:
    roll = b.structure.random()
    if roll < 0.6:
        return b.structure.choice(b.variables)
    if roll < 0.7:
        axis = b.structure.choice(x.axes or b.base_axes)
        return b.call((axis,), "arange", *shape_of((axis,)))
    if roll < 0.73:
        return b.call(x.axes, "full", shape_of(x.axes), b.scalar(x.dtype), x.dtype)
    axes = [axis for axis in x.axes if b.chance(0.7)]
    if b.chance(0.3):
        b.structure.shuffle(axes)
    return b.input(tuple(axes), x.dtype if b.chance(0.8) else b.dtype())


def _combine(b: Builder, axes: Axes, x: Variable, y: Any) -> Variable:
    if isinstance(y, Variable) and (not b.chance(0.3) or "uint64" in (x.dtype, y.dtype)):
        y = b.cast(y, x.dtype)
    dtypes = {each.dtype for each in (x, y) if isinstance(each, Variable)}
    common = ["add", "subtract", "multiply"]
    rare = ["maximum", "minimum", "divide", *model.COMPARISONS]
    if dtypes == {"bool"}:
        common = model.BIT_OPS
    elif dtypes & set(FLOATS):
        rare += ["floor_divide", "remainder", "pow", "copysign", *model.BINARY_MATHS]
    else:
        rare += ["floor_divide", "remainder", "pow", *model.BIT_OPS, *model.SHIFTS]
    name = b.structure.choice(common if b.chance(0.75) else rare)
    if b.chance(0.3):
        x, y = y, x
    return b.call(axes, name, x, _without_nans(b, y) if name == "copysign" else y)


def combine_arrays(b: Builder, x: Variable, other: Variable) -> Variable:
    return _combine(b, *_aligned(b, x, other))


def unary(b: Builder, x: Variable) -> Variable:
    if x.dtype == "bool":
        return b.call(x.axes, "bitwise_invert", x)
    names = ["negative", "abs", "sign", "sqrt", "tanh", "bitwise_invert"]
    if x.dtype in FLOATS:
        names = ["negative", "abs", "tanh", "exp", "sin"]
        if b.chance(0.4):
            names = ["sign", "sqrt", *model.UNARY_MATHS, *model.ROUNDINGS, *model.CLASSIFIERS]
    name = b.structure.choice(names)
    return b.call(x.axes, name, _without_nans(b, x) if name == "signbit" else x)


def binary(b: Builder, x: Variable) -> Variable:
    return combine_arrays(b, x, _partner(b, x))


def with_scalar(b: Builder, x: Variable) -> Variable:
    return _combine(b, x.axes, x, b.scalar(x.dtype))


def cast(b: Builder, x: Variable) -> Variable:
    return b.cast(x, b.dtype())


def where(b: Builder, x: Variable) -> Variable:
    axes, x, other = _aligned(b, x, b.cast(_partner(b, x), x.dtype))
    condition = b.call(axes, "less", x, other)
    return b.call(axes, "where", condition, x, other if b.chance(0.6) else b.scalar(x.dtype))


def stencil(b: Builder, x: Variable) -> Variable:
    total, *others = windows(b, x, b.structure.randint(2, 3))
    for other in others:
        total = _combine(b, total.axes, total, other)
    return total


def channels(b: Builder, x: Variable) -> Variable:
    position = max(b.pick_axis(x), b.pick_axis(x))
    first, second = index(b, x, position), index(b, x, position)
    return _combine(b, first.axes, first, second)


def _reduced(b: Builder, x: Variable, positions: list[int], keepdims: bool) -> Variable:
    name = b.structure.choice(["sum", "sum", "max"] if b.chance(0.5) else REDUCTIONS)
    axis: Any = tuple(positions)
    if name.startswith("arg"):
        is_flat = len(positions) == len(x.axes)
        axis, positions = (None, positions) if is_flat else (positions[0], positions[:1])
    if name.endswith(("max", "min")) and any(shape_of(x.axes)[each] == 0 for each in positions):
        raise StepDoesNotFitError
    if name == "prod" and x.dtype in FLOATS:  # or a long product would be 0 in any order
        x = b.call(x.axes, "add", b.call(x.axes, "multiply", x, 0.01), 1.0)
    kept = [(place in positions, each) for place, each in enumerate(x.axes)]
    axes = tuple(() if is_gone else each for is_gone, each in kept if keepdims or not is_gone)
    return b.call(axes, name, x, axis=axis, keepdims=keepdims)


def _some_axes(b: Builder, x: Variable) -> list[int]:
    return sorted({b.pick_axis(x) for _ in range(b.structure.choice([1, 1, 1, 2, 6]))})


def reduction(b: Builder, x: Variable) -> Variable:
    return _reduced(b, x, _some_axes(b, x), b.chance(0.4))


def normalise(b: Builder, x: Variable) -> Variable:
    """Reductions that are broadcast back, as in softmax and the norms."""
    positions = _some_axes(b, x)
    for stage in range(b.structure.randint(1, 2)):
        if stage != 0:
            x = unary(b, x)
            positions = positions if b.chance(0.7) else _some_axes(b, x)
        x = _combine(b, x.axes, x, _reduced(b, x, positions, True))
    return x


def contract(b: Builder, x: Variable) -> Variable:
    """A reduction of an outer product, as in pairwise distances."""
    shared = x.axes[b.pick_axis(x)]
    axes = b.structure.sample([shared, b.structure.choice(b.base_axes)], 2)
    product = combine_arrays(b, x, b.input(tuple(axes), x.dtype))
    return _reduced(b, product, [product.axes.index(shared)], False)
