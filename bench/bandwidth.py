"""On a GPU: memory-bound programs against a plain copy, and the host's cost against PyTorch's."""

from collections.abc import Callable
from typing import Any

import numpy as np
from comparison import call_seconds, is_right
from engines import Engine, Placement, brazen_engine, torch_engine
from measuring import statement_seconds
from numpy.typing import NDArray
from overheads import Row, ratio_row
from programs import Array, Function

import brazen as bz

SHARE_OF_COPY = 0.9
ELEMENTS = 1 << 26  # five times an H100's cache, in float32
REHEARSAL_ELEMENTS = 1 << 15


def softmax(xp: Any, x: Array) -> Array:
    weights = xp.exp(x - xp.max(x, axis=-1, keepdims=True))
    return weights / xp.sum(weights, axis=-1, keepdims=True)


def log_softmax(xp: Any, x: Array) -> Array:
    shifted = x - xp.max(x, axis=-1, keepdims=True)
    return shifted - xp.log(xp.sum(xp.exp(shifted), axis=-1, keepdims=True))


def layer_norm(xp: Any, x: Array) -> Array:
    centred = x - xp.mean(x, axis=-1, keepdims=True)
    return centred / xp.sqrt(xp.mean(centred * centred, axis=-1, keepdims=True) + 1e-5)


# A name, a function and the extents of its input after the first.
CASES: list[tuple[str, Callable[[Any, Array], Array], tuple[int, ...]]] = [
    ("map", lambda xp, x: xp.tanh(x * 0.5) + x, ()),
    *(("softmax", softmax, (length,)) for length in (128, 1000, 4096, 32_768)),
    ("log-softmax", log_softmax, (2000,)),
    *(("layer norm", layer_norm, (length,)) for length in (768, 4096)),
    *(("column sum", lambda xp, x: xp.sum(x, axis=0), (width,)) for width in (64, 8192)),
    ("transpose (0, 2, 3, 1)", lambda xp, x: xp.permute_dims(x, (0, 2, 3, 1)), (32, 4, 200)),
]


def prepared(engine: Engine, function: Callable[[Any, Array], Array]) -> Function:
    return engine.prepare(lambda xp, x: (function(xp, x),))


def output_of(engine: Engine, run: Function, x: NDArray[Any]) -> NDArray[Any]:
    return engine.to_numpy(run(engine.from_numpy(x))[0])


def host_cost(brazen: Engine, peer: Engine) -> Row:
    values = np.ones(64, np.float32)
    names = [{"x": engine.from_numpy(values)} for engine in (brazen, peer)]
    seconds, baseline = statement_seconds(
        ("(x + x).sync(wait=False)", names[0]), ("x + x", names[1])
    )
    return ratio_row("record and launch x + x / PyTorch", seconds, baseline, 1)


def report(placement: Placement) -> bool:
    """Says whether every result was right."""
    peer_device = placement.device_of("torch")
    brazen, peer = brazen_engine("cuda"), torch_engine(peer_device, compiled=False)
    count = REHEARSAL_ELEMENTS if placement.is_rehearsal else ELEMENTS
    values = np.random.default_rng(1).standard_normal(count, np.float32)
    copy = prepared(peer, lambda xp, x: x.clone())
    copy_rate = 2 * values.nbytes / call_seconds(peer, copy, [values], peer_device)
    print(f"{bz.device_name()}: a copy moves {copy_rate / 1e9:.0f} GB/s")
    all_right = True
    for name, function, inner in CASES:
        row = int(np.prod(inner))
        x = values[: count // row * row].reshape(-1, *inner)
        run = prepared(brazen, function)
        seconds, output = call_seconds(brazen, run, [x], "cuda"), output_of(brazen, run, x)
        rate = (x.nbytes + output.nbytes) / seconds
        verdict = "met" if rate >= SHARE_OF_COPY * copy_rate else "MISSED"
        if not is_right(output, output_of(peer, prepared(peer, function), x), 1e-5):
            verdict, all_right = "WRONG", False
        figures = f"{rate / 1e9:8.0f} GB/s{rate / copy_rate:6.0%} of a copy"
        print(f"{name:24}{x.shape!s:24}{figures}  {verdict}", flush=True)
    print(host_cost(brazen, peer))
    return all_right
