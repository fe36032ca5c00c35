"""Time loops as NumPy's users write them, beside NumPy. They mostly write in place."""

import statistics
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from measuring import format_seconds, seconds_for

import brazen as bz

Array = Any
# From a namespace to a function that runs the loop on, and gives its state.
Simulation = Callable[[Any], Callable[[], Array]]

ROUNDS = 5
STEPS = 50
VELOCITIES = [(0, 0), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]
WEIGHTS = [4 / 9, *[1 / 9, 1 / 36] * 4]
OPPOSITE = [0, 5, 6, 7, 8, 1, 2, 3, 4]


def noise(*shape: int) -> Array:
    return np.random.default_rng(0).random(shape)


def disc(rows: int, columns: int) -> Array:
    y, x = np.ogrid[:rows, :columns]
    return (x - columns / 4) ** 2 + (y - rows / 2) ** 2 < (rows / 5) ** 2


def rows(xp: Any, count: int) -> Callable[[], Array]:
    a = xp.asarray(noise(count, 1000).astype(np.float32))

    def run() -> Array:
        for i in range(1, count):
            a[i] = a[i - 1] * 0.9999
        return a

    return run


def recurrence(xp: Any) -> Callable[[], Array]:
    a = xp.asarray(noise(256).astype(np.float32))

    def run() -> Array:
        x = a
        for _ in range(500_000):
            x = x * a + 1
        return x

    return run


def equilibrium(density: Array, ux: Array, uy: Array, direction: int) -> Array:
    (cx, cy), weight = VELOCITIES[direction], WEIGHTS[direction]
    along = cx * ux + cy * uy
    return density * weight * (1 + 3 * along + 4.5 * along**2 - 1.5 * (ux**2 + uy**2))


def boltzmann_directions_last(xp: Any, height: int, width: int) -> Callable[[], Array]:
    f = xp.asarray(1 + 0.01 * noise(height, width, 9))
    wall = xp.asarray(disc(height, width))
    cxs, cys = (xp.asarray(each) for each in np.array(VELOCITIES).T)

    def run() -> Array:
        nonlocal f
        for _ in range(STEPS):
            for i, (cx, cy) in enumerate(VELOCITIES):
                f[:, :, i] = xp.roll(f[:, :, i], cx, axis=1)
                f[:, :, i] = xp.roll(f[:, :, i], cy, axis=0)
            bounced = f[wall, :][:, OPPOSITE]
            density = xp.sum(f, 2)
            ux = xp.sum(f * cxs, 2) / density
            uy = xp.sum(f * cys, 2) / density
            relaxed = xp.zeros_like(f)
            for i in range(9):
                relaxed[:, :, i] = equilibrium(density, ux, uy, i)
            f += (relaxed - f) / 0.6
            f[wall, :] = bounced
        return f

    return run


def boltzmann_directions_first(xp: Any, height: int, width: int) -> Callable[[], Array]:
    f = xp.asarray(1 + 0.01 * noise(9, height, width))
    wall = xp.asarray(disc(height, width))

    def run() -> Array:
        for _ in range(STEPS):
            f[[6, 7, 8], :, -1] = f[[6, 7, 8], :, -2]
            density = xp.sum(f, axis=0)
            u = xp.zeros_like(f[:2])
            for i, (cx, cy) in enumerate(VELOCITIES):
                u[0] += cx * f[i]
                u[1] += cy * f[i]
            u /= density
            u[0, :, 0] = 0.04
            relaxed = xp.zeros_like(f)
            for i in range(9):
                relaxed[i] = equilibrium(density, u[0], u[1], i)
            collided = f - 1.2 * (f - relaxed)
            for i in range(9):
                collided[i, wall] = f[OPPOSITE[i], wall]
            for i, (cx, cy) in enumerate(VELOCITIES):
                f[i] = xp.roll(xp.roll(collided[i], cx, axis=1), cy, axis=0)
        return f

    return run


def wave_by_rolls(xp: Any, size: int) -> Callable[[], Array]:
    u = xp.asarray(noise(size, size))
    before = u.copy()
    wall = xp.asarray(disc(size, size))

    def run() -> Array:
        nonlocal u, before
        for step in range(STEPS):
            around = xp.roll(u, 1, 0) + xp.roll(u, -1, 0) + xp.roll(u, 1, 1) + xp.roll(u, -1, 1)
            u, before = 2 * u - before + 0.25 * (around - 4 * u), u
            u[wall] = 0
            u[0, :] = np.sin(0.3 * step)
        return u

    return run


def wave_by_slices(xp: Any, size: int) -> Callable[[], Array]:
    u = xp.asarray(noise(size, size))
    before, after = u.copy(), u.copy()
    sponge = xp.asarray(disc(size, size))

    def run() -> Array:
        nonlocal u, before, after
        for _ in range(STEPS):
            around = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]
            centre = u[1:-1, 1:-1]
            after[1:-1, 1:-1] = 2 * centre - before[1:-1, 1:-1] + 0.25 * (around - 4 * centre)
            after[sponge] *= 0.9
            after[:, 0] = after[:, 1]
            before, u, after = u, after, before
        return u

    return run


# With the least ratio of NumPy's time to brazen's that each should reach.
SIMULATIONS: dict[str, tuple[Simulation, float]] = {
    "x = x * a + 1, 500,000 times": (recurrence, 1),
    "rows, 10,000": (partial(rows, count=10_000), 1 / 3),
    "rows, 100,000": (partial(rows, count=100_000), 1 / 3),
    "Boltzmann, directions last": (partial(boltzmann_directions_last, height=103, width=401), 5),
    "Boltzmann, directions first": (partial(boltzmann_directions_first, height=181, width=419), 5),
    "wave by rolls": (partial(wave_by_rolls, size=515), 5),
    "wave by slices": (partial(wave_by_slices, size=515), 5),
}


def report() -> bool:
    """Says whether every result was right."""
    print(f"{'':30}{'NumPy':>10}{'brazen':>10}{'first run':>11}{'ratio':>8}{'target':>8}")
    succeeded = True
    for name, (simulation, target) in SIMULATIONS.items():
        theirs, ours = simulation(np), simulation(bz)
        runs = [theirs, lambda ours=ours: ours().sync()]  # type: ignore[misc]
        # They take turns, so that a change in the machine's speed leaves their ratio alone.
        first, *rounds = [[seconds_for(run) for run in runs] for _ in range(ROUNDS + 2)]
        is_right = bool(np.allclose(np.asarray(ours()), theirs(), rtol=1e-9, atol=1e-9))
        succeeded &= is_right
        numpy, brazen = map(statistics.median, zip(*rounds, strict=True))
        times = "".join(f"{format_seconds(each):>10}" for each in (numpy, brazen, first[1]))
        print(f"{name:30}{times}{numpy / brazen:9.2f}{target:8.2f}{'' if is_right else '  WRONG'}")
    print(flush=True)
    return succeeded
