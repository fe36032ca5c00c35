"""Random programs that interleave views, writes, syncs and gradients.

A program is a list of lines that run on brazen and on NumPy. NumPy also gives the derivative along
one direction: it runs the lines on complex numbers whose imaginary parts are tiny steps.
"""

from __future__ import annotations

import math
from collections import Counter
from contextlib import nullcontext, suppress
from random import Random
from typing import Any

import numpy as np

import brazen as bz

from .check import Failure
from .keys import Shape, array_key, basic_key, key_functions

STEP = 1e-100
# Small arrays, those with planes of 4,096 elements, and those worth sparing a copy of.
SHAPES = [(7,), (5, 6), (3, 4, 5), (3, 4100), (4, 64, 65), (4100, 3), (70, 90), (9000,)]
MOST_ELEMENTS = 1 << 16


def _uniform(shape: Shape, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).uniform(-1, 1, shape)


class _Run:
    """The variables of one run, and the functions whose meaning depends on the library."""

    def __init__(self, xp: Any, step: complex = 0, reached: Counter[str] | None = None) -> None:
        self.xp, self.step, self.reached = xp, step, reached
        self.inputs: list[tuple[Any, np.ndarray]] = []
        self.seen: list[Any] = []
        self.names: dict[str, Any] = {"xp": xp, "run": self, "np": np, **key_functions(xp)}

    def execute(self, lines: list[str]) -> _Run:
        for line in lines:
            exec(line, self.names)
        return self

    def variables(self) -> dict[str, Any]:
        return {name: value for name, value in self.names.items() if name[1:].isdigit()}

    def input(self, shape: Shape, seed: int) -> Any:
        direction = _uniform(shape, seed + 1)
        x = self.xp.asarray(_uniform(shape, seed) + self.step * direction)
        self.inputs.append((x, direction))
        return x.copy()

    def constant(self, shape: Shape, seed: int) -> Any:
        return self.xp.asarray(_uniform(shape, seed) + self.step * 0)

    def new(self, x: Any) -> Any:
        """NumPy lays a result out like its operands, and may read what it is overwriting."""
        return x if self.xp is bz else np.array(x, order="C")

    def above(self, x: Any) -> Any:
        return (x if self.xp is bz else x.real) > 0.137

    def no_grad(self) -> Any:
        return bz.no_grad() if self.xp is bz else nullcontext()

    def unrecorded(self, x: Any) -> Any:
        return x if self.xp is bz else np.array(np.real(x))

    def sync(self, *arrays: Any) -> None:
        if self.xp is bz:
            if self.reached is not None:
                ops = {op for kernel in bz.explain(*arrays).kernels for op in kernel.ops}
                self.reached.update(ops & {"put", "where"})
            bz.sync(*arrays)

    def look(self, x: Any) -> None:
        """Keeps a snapshot, which no later write may change."""
        self.seen.append(np.asarray(x) if self.xp is bz else np.array(x.real))

    def differentiate(self, *arrays: Any) -> None:
        terms = (x * _uniform(x.shape, 5) + x * x for x in arrays)
        loss = sum(term.sum() for term in terms)
        if self.xp is np:
            self.seen.append(np.array(np.imag(loss) / STEP))
            return
        gradients = bz.grad(loss, [x for x, _ in self.inputs])
        bz.sync(gradients)
        pairs = zip(gradients, self.inputs, strict=True)
        self.seen.append(np.array(sum((g.data * along).sum() for g, (_, along) in pairs)))


class _Writer:
    """Makes lines, and runs each on NumPy to learn shapes and to drop those that are not valid."""

    def __init__(self, seed: int) -> None:
        self.random, self.run = Random(seed), _Run(np)
        self.lines: list[str] = []
        self.shape = self.random.choice(SHAPES)
        self.define(f"run.input({self.shape}, {self.seed()})")
        self.add("run.sync(v0)" if self.chance(0.6) else "v0 *= 1.5")

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def seed(self) -> int:
        return self.random.randrange(1000)

    def add(self, line: str) -> None:
        self.run.execute([line])
        self.lines.append(line)

    def shape_of(self, expression: str) -> Shape:
        shape = np.shape(eval(expression, self.run.names))
        if math.prod(shape) > MOST_ELEMENTS or len(shape) > 5:
            raise ValueError(f"{expression} is too large")
        return shape

    def define(self, expression: str) -> None:
        shape = self.shape_of(expression)
        if shape and 0 not in shape:
            self.add(f"v{len(self.lines)} = {expression}")

    def pick(self) -> tuple[str, Shape]:
        name = "v0" if self.chance(0.45) else self.random.choice(list(self.run.variables()))
        return name, self.run.names[name].shape

    def key(self, shape: Shape) -> str:
        return (basic_key if self.chance(0.7) else array_key)(self.random, shape)

    def values(self, shape: Shape) -> str:
        """Something that broadcasts to the shape, often read from an array that is written."""
        if self.chance(0.15):
            return self.random.choice(["0.5", "-0.25", "0.0"])
        for _ in range(40 if self.chance(0.75) else 0):
            name, own = self.pick()
            read = f"{name}[{self.key(own)}]"
            with suppress(ValueError, IndexError):
                if self.shape_of(read) == shape:
                    return f"run.new({read}{self.random.choice(['', ' * 0.75', ' - 0.5'])})"
        if self.chance(0.3):
            shape = tuple(extent if self.chance(0.5) else 1 for extent in shape)
        if self.chance(0.2):
            return f"run.new({self.pick()[0]}.mean())"
        return f"run.{self.random.choice(['input', 'constant'])}({shape}, {self.seed()})"

    def view(self) -> None:
        x, shape = self.pick()
        order = tuple(self.random.sample(range(len(shape)), len(shape)))
        divisor = self.random.choice([d for d in range(1, 10) if math.prod(shape) % d == 0])
        reshaped = self.random.choice([(-1,), (divisor, -1), (-1, divisor), (-1, shape[-1])])
        sliced = f"{x}[{basic_key(self.random, shape)}]"
        others = [f"xp.permute_dims({x}, {order})", f"{x}.reshape({reshaped})"]
        self.define(self.random.choice([sliced, sliced, *others]))

    def read(self) -> None:
        x, shape = self.pick()
        axis = self.random.randrange(len(shape))
        key = array_key(self.random, shape)
        choices = [
            f"{x}.copy()",
            f"{x} * {self.values(shape)}",
            f"{x}[{basic_key(self.random, shape)}] * 0.5",
            f"{x}[{key}]{'.copy()' * ('indices((),' in key)}",  # a 0-d index may give a view
            f"{x}[run.above({x})] * 0.5",
            f"{x}.mean({axis})",
            f"xp.roll({x}, {self.random.randint(-3, 3)}, {axis})",
            f"xp.cumsum({x}, {axis}) / {shape[axis]}",
        ]
        self.define(f"run.new({self.random.choice(choices)})")

    def write(self) -> None:
        x, shape = self.pick()
        target = f"{x}[{self.key(shape)}]"
        values = self.values(self.shape_of(target))
        if self.chance(0.08):
            self.add(f"with run.no_grad(): {target} = run.unrecorded({values})")
        else:
            self.add(f"{target} {self.random.choice(['=', '=', '=', '+=', '*='])} {values}")

    def write_whole(self) -> None:
        x, shape = self.pick()
        self.add(f"{x} {self.random.choice(['+=', '-=', '*='])} {self.values(shape)}")

    def write_masked(self) -> None:
        x, shape = self.pick()
        alike = [name for name, each in self.run.variables().items() if each.shape == shape]
        other = self.random.choice(alike)
        mask = f"run.above({self.random.choice(alike)})"
        rest = ["= -0.5", "-= 0.75", f"= {other}[{mask}] * -0.5", f"*= {other}[{mask}]"]
        self.add(f"{x}[run.new({mask})] {self.random.choice(rest)}")

    def add_at(self) -> None:
        x, shape = self.pick()
        key = array_key(self.random, shape)
        values = self.values(self.shape_of(f"{x}[{key}]"))
        self.add(f"np.add.at({x}, np.s_[{key}], {values})")

    def sweep(self) -> None:
        x, shape = self.pick()
        axis = self.random.randrange(len(shape))
        here, last = (f"{x}[{':, ' * axis}{index}]" for index in ("i", "i - 1"))
        count = min(shape[axis], self.random.choice([2, 4, 20]))
        order = self.random.choice([f"range({count})", f"reversed(range({count}))"])
        self.add(f"for i in {order}: {here} = {self.random.choice([here, last])} * 0.75 + 0.25")

    def observe(self) -> None:
        name = self.random.choice(["sync", "sync", "sync", "look", "look", "differentiate"])
        self.add(f"run.{name}({self.pick()[0]})")

    def forget(self) -> None:
        if (name := self.pick()[0]) != "v0":
            self.add(f"del {name}")


def generate(seed: int, steps: int = 14) -> list[str]:
    writer = _Writer(seed)
    weights = {
        writer.view: 4,
        writer.read: 3,
        writer.write: 9,
        writer.write_whole: 2,
        writer.write_masked: 2,
        writer.add_at: 1,
        writer.sweep: 1,
        writer.observe: 4,
        writer.forget: 1,
    }
    for step in writer.random.choices(list(weights), list(weights.values()), k=steps):
        with suppress(ValueError, IndexError):
            step()
    names = list(writer.run.variables())
    writer.random.shuffle(names)
    ending = [f"run.look({name})" for name in names]
    place = writer.random.choice([0, len(ending)])
    ending.insert(place, f"run.differentiate({', '.join(names)})")
    return writer.lines + ending


def first_failure(lines: list[str], reached: Counter[str] | None = None) -> Failure | None:
    """Holds the fused run to NumPy, and the unfused run to the fused run's bits."""
    expected = _Run(np, STEP * 1j).execute(lines).seen
    try:
        fused = _Run(bz, reached=reached).execute(lines).seen
        with bz.flag_scope(no_fuse=True):
            unfused = _Run(bz).execute(lines).seen
    except Exception as error:
        return Failure(type(error).__name__, str(error))
    for number, (actual, plain, wanted) in enumerate(zip(fused, unfused, expected, strict=True)):
        what = "value" if wanted.ndim else "derivative"
        if actual.shape != wanted.shape or not np.allclose(actual, wanted, rtol=1e-9, atol=1e-9):
            return Failure(f"a {what} differs from NumPy", f"{number}: {actual}, not {wanted}")
        if not np.array_equal(actual, plain):
            return Failure(f"an unfused {what} differs", f"{number}: {plain}, not {actual}")
    return None


def shrink(lines: list[str], failure: Failure) -> tuple[list[str], Failure]:
    for position in reversed(range(len(lines))):
        fewer = lines[:position] + lines[position + 1 :]
        with suppress(NameError, ValueError, IndexError):  # from NumPy: a line was needed
            found = first_failure(fewer)
            if found is not None and found.kind == failure.kind:
                lines, failure = fewer, found
    return lines, failure
