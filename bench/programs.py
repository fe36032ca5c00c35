"""The programs that the engines are compared on: plain array code over a namespace `xp`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = Any  # an array of whichever engine `xp` belongs to
Function: TypeAlias = Callable[..., tuple[Array, ...]]


@dataclass(frozen=True)
class Input:
    """Uniform random values from `low` up to `high`."""

    shape: tuple[int, ...]
    dtype: str = "float32"
    low: float = -1
    high: float = 1


@dataclass(frozen=True)
class Program:
    function: Function
    inputs: tuple[Input, ...]
    tolerance: float  # for an output's error, relative to its norm

    def make_inputs(self) -> list[NDArray[Any]]:
        generator = np.random.default_rng(1)
        return [generator.uniform(x.low, x.high, x.shape).astype(x.dtype) for x in self.inputs]


PROGRAMS: dict[str, Program] = {}


def program(
    *inputs: Input | tuple[int, ...], suffix: str = "", tolerance: float = 1e-4
) -> Callable[[Function], Function]:
    """Registers a function with these inputs. A bare shape stands for float32 from -1 to 1."""

    def register(function: Function) -> Function:
        described = tuple(x if isinstance(x, Input) else Input(x) for x in inputs)
        PROGRAMS[function.__name__ + suffix] = Program(function, described, tolerance)
        return function

    return register


PHOTOGRAPH = Input((1213, 1817, 3), "uint8", 0, 256)


@program(PHOTOGRAPH, tolerance=1e-3)  # float32 and float64 round a few pixels differently
def rgb_to_ycbcr(xp: Any, image: Array) -> tuple[Array, ...]:
    red, green, blue = (xp.astype(image[:, :, channel], xp.float32) for channel in range(3))
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    planes = [luma, 128 + 0.564 * (blue - luma), 128 + 0.713 * (red - luma)]
    return (xp.astype(xp.clip(xp.stack(planes, axis=-1) + 0.5, 0, 255), xp.uint8),)


@program(PHOTOGRAPH, Input((3,), low=0.4, high=0.5), Input((3,), low=0.2, high=0.3))
def image_to_planes(xp: Any, image: Array, mean: Array, spread: Array) -> tuple[Array, ...]:
    scaled = (xp.astype(image, xp.float32) / 255 - mean) / spread
    return (xp.permute_dims(scaled, (2, 0, 1)),)


@program((1531, 2039))
def blur(xp: Any, image: Array) -> tuple[Array, ...]:
    padded = xp.pad(image, 1)
    across = padded[:, :-2] + 2 * padded[:, 1:-1] + padded[:, 2:]
    return ((across[:-2] + 2 * across[1:-1] + across[2:]) / 16,)


@program((7, 896), (896,), suffix="_small")
@program((3001, 2304), (2304,))
def rms_norm(xp: Any, x: Array, weight: Array) -> tuple[Array, ...]:
    return (x / xp.sqrt(xp.mean(x**2, axis=-1, keepdims=True) + 1e-6) * weight,)


def standardize(xp: Any, x: Array, axes: tuple[int, ...]) -> Array:
    centred = x - xp.mean(x, axis=axes, keepdims=True)
    return centred / xp.sqrt(xp.var(x, axis=axes, keepdims=True) + 1e-5)


@program((6, 160, 57, 75), (160, 1, 1), (160, 1, 1))
def group_norm_silu(xp: Any, x: Array, scale: Array, shift: Array) -> tuple[Array, ...]:
    groups = standardize(xp, xp.reshape(x, (x.shape[0], 32, -1)), (2,))
    y = xp.reshape(groups, x.shape) * scale + shift
    return (y / (1 + xp.exp(-y)),)


@program((24, 72, 53, 53), (72, 1, 1), (72, 1, 1))
def batch_norm_relu(xp: Any, x: Array, scale: Array, shift: Array) -> tuple[Array, ...]:
    return (xp.clip(standardize(xp, x, (0, 2, 3)) * scale + shift, 0, None),)


@program((45, 21), suffix="_small")
@program(Input((251, 30_011), low=-10, high=10))
def log_sum_exp(xp: Any, x: Array) -> tuple[Array, ...]:
    peak = xp.max(x, axis=1)
    return (peak + xp.log(xp.sum(xp.exp(x - peak[:, None]), axis=1)),)


@program((3, 14, 1021, 80), Input((1021, 40), low=0, high=6))
def rotary_embedding(xp: Any, x: Array, angles: Array) -> tuple[Array, ...]:
    first, second = x[..., :40], x[..., 40:]
    cosine, sine = xp.cos(angles), xp.sin(angles)
    return (xp.concat([first * cosine - second * sine, second * cosine + first * sine], axis=-1),)


@program((9, 14, 577, 72), (9, 577, 14 * 72))
def merge_heads(xp: Any, heads: Array, residual: Array) -> tuple[Array, ...]:
    return (residual + xp.reshape(xp.permute_dims(heads, (0, 2, 1, 3)), residual.shape),)


def normal_distribution(xp: Any, x: Array) -> Array:
    """The usual five-term approximation, since NumPy has no erf."""
    t = 1 / (1 + 0.2316419 * xp.abs(x))
    series = 0.31938153 + t * (-0.35656378 + t * (1.78147794 + t * (-1.82125598 + t * 1.33027443)))
    tail = 0.39894228 * xp.exp(-0.5 * x * x) * t * series
    return xp.where(x > 0, 1 - tail, tail)


def options(count: int) -> list[Input]:
    return [Input((count,), "float64", *bounds) for bounds in ((20, 60), (10, 90), (0.25, 5))]


@program(*options(365), suffix="_small", tolerance=1e-10)
@program(*options(1_000_003), tolerance=1e-10)
def black_scholes(xp: Any, price: Array, strike: Array, years: Array) -> tuple[Array, ...]:
    rate, volatility = 0.03, 0.25
    spread = volatility * xp.sqrt(years)
    upper = (xp.log(price / strike) + (rate + volatility**2 / 2) * years) / spread
    present_strike = strike * xp.exp(-rate * years)
    call = price * normal_distribution(xp, upper)
    call = call - present_strike * normal_distribution(xp, upper - spread)
    return call, call - price + present_strike


@program((1009,), (7919,))
def kernel_density(xp: Any, grid: Array, samples: Array) -> tuple[Array, ...]:
    bandwidth = 0.2
    scaled = (grid[:, None] - samples) / bandwidth
    return (xp.mean(xp.exp(-0.5 * scaled**2), axis=1) / (bandwidth * 2.5066283),)


@program((100_003, 5), (12, 5), tolerance=1e-3)  # a near tie may put a point in another cluster
def kmeans_step(xp: Any, points: Array, centres: Array) -> tuple[Array, ...]:
    nearest = xp.argmin(xp.sum((points[:, None] - centres) ** 2, axis=2), axis=1)
    members = xp.astype(nearest[:, None] == xp.arange(len(centres)), points.dtype)
    totals = xp.sum(members[:, :, None] * points[:, None], axis=0)
    return (totals / xp.sum(members, axis=0)[:, None],)


@program(Input((2503, 3001), low=0, high=5))
def array_statistics(xp: Any, x: Array) -> tuple[Array, ...]:
    return xp.mean(x), xp.std(x), xp.min(x), xp.max(x)


@program(Input((150, 4), "float64", 0, 5), suffix="_small", tolerance=1e-10)
@program(Input((120_011, 37), "float64", 0, 5), tolerance=1e-10)
def column_statistics(xp: Any, table: Array) -> tuple[Array, ...]:
    extent = xp.max(table, axis=0) - xp.min(table, axis=0)
    return xp.mean(table, axis=0), xp.std(table, axis=0), extent


@program((6007, 1001), tolerance=0)
def top_class(xp: Any, scores: Array) -> tuple[Array, ...]:
    return (xp.argmax(scores, axis=1),)


@program((20_011, 384), Input((23 * 509,), "int64", 0, 20_011), (509, 384))
def embedding(xp: Any, table: Array, tokens: Array, positions: Array) -> tuple[Array, ...]:
    rows = xp.reshape(xp.take(table, tokens, axis=0), (-1, *positions.shape))
    return (rows * 19.6 + positions,)


@program(Input((300,), low=0.5, high=2), Input((300,), low=0.5, high=2), suffix="_small")
def predator_prey(xp: Any, prey: Array, predators: Array) -> tuple[Array, ...]:
    for _ in range(20):
        meetings = prey * predators
        prey = prey + 0.02 * (1.1 * prey - 0.4 * meetings)
        predators = predators + 0.02 * (0.1 * meetings - 0.4 * predators)
    return prey, predators


@program((500,), (500,), suffix="_small")
def fit_line(xp: Any, x: Array, noise: Array) -> tuple[Array, ...]:
    y = 3 * x + 1 + 0.1 * noise
    slope = intercept = 0.0
    for _ in range(8):
        error = slope * x + intercept - y
        slope = slope - 0.5 * xp.mean(error * x)
        intercept = intercept - 0.5 * xp.mean(error)
    return slope, intercept
