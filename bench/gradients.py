"""Forward plus backward of plain array code, beside the peers that compile both."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from comparison import POOLED_MALLOC, Outcome, print_table, time_program
from engines import ENGINES, Placement
from measuring import in_fresh_process
from programs import Array, Input, Program


def cross_entropy(xp: Any, logits: Array, labels: Array) -> Array:
    shifted = logits - xp.max(logits, axis=1, keepdims=True)
    log_shares = shifted - xp.log(xp.sum(xp.exp(shifted), axis=1, keepdims=True))
    is_label = labels[:, None] == xp.arange(logits.shape[1])
    return -xp.mean(xp.sum(xp.where(is_label, log_shares, 0), axis=1))


def indexed_cross_entropy(xp: Any, logits: Array, labels: Array) -> Array:
    shifted = logits - xp.max(logits, axis=1, keepdims=True)
    log_shares = shifted - xp.log(xp.sum(xp.exp(shifted), axis=1, keepdims=True))
    return -xp.mean(log_shares[xp.arange(logits.shape[0]), labels])


def layer_norm(xp: Any, x: Array, scale: Array, shift: Array, upstream: Array) -> Array:
    centred = x - xp.mean(x, axis=-1, keepdims=True)
    spread = xp.sqrt(xp.mean(centred * centred, axis=-1, keepdims=True) + 1e-5)
    return xp.sum((centred / spread * scale + shift) * upstream)


def bias_gelu(xp: Any, x: Array, bias: Array, upstream: Array) -> Array:
    y = x + bias
    return xp.sum(0.5 * y * (1 + xp.tanh(0.7978845608 * (y + 0.044715 * y * y * y))) * upstream)


ROWS, ROW = Input((4099, 1536), low=0, high=1), Input((1536,))
LABELLED = Input((2003, 5003)), Input((2003,), "int64", 0, 5003)
# A loss, its inputs, and how many of the first of them are differentiated.
LOSSES: dict[str, tuple[Callable[..., Array], tuple[Input, ...], int]] = {
    "cross_entropy": (cross_entropy, LABELLED, 1),
    "indexed_cross_entropy": (indexed_cross_entropy, LABELLED, 1),
    "layer_norm": (layer_norm, (ROWS, ROW, ROW, ROWS), 3),
    "bias_gelu": (bias_gelu, (ROWS, ROW, ROWS), 2),
}


def loss_and_gradients(engine_name: str, name: str) -> Program:
    loss, inputs, count = LOSSES[name]
    library = import_module(engine_name.split(".")[0])
    positions = tuple(range(count))

    def function(xp: Any, *arrays: Array) -> tuple[Array, ...]:
        if engine_name == "brazen":
            value = loss(xp, *arrays)
            gradients = library.grad(value, arrays[:count])
        elif engine_name == "jax.jit":
            value, gradients = library.value_and_grad(partial(loss, xp), positions)(*arrays)
        else:
            both = library.func.grad_and_value(lambda *each: loss(xp, *each), positions)
            gradients, value = both(*arrays)
        return (value, *gradients)

    return Program(function, inputs, 1e-3)


def save_references(folder: str) -> None:
    """From PyTorch, op by op, in float64."""
    engine = ENGINES["torch"]("cpu")
    for name in LOSSES:
        program = loss_and_gradients("torch", name)
        values = [x.astype(np.float64) if x.dtype.kind == "f" else x for x in program.make_inputs()]
        outputs = engine.prepare(program.function)(*map(engine.from_numpy, values))
        np.savez(Path(folder, f"{name}.npz"), *map(engine.to_numpy, outputs))


def time_engine(engine_name: str, device: str, folder: str) -> dict[str, Outcome]:
    engine = ENGINES[engine_name](device)
    return {
        name: time_program(
            engine, loss_and_gradients(engine_name, name), Path(folder, f"{name}.npz"), device
        )
        for name in LOSSES
    }


def report(pythons: Mapping[str, str], placement: Placement) -> bool:
    """Says whether every result was right."""
    with TemporaryDirectory() as folder:
        in_fresh_process(save_references, folder, python=pythons["torch.compile"])
        columns = {
            engine: in_fresh_process(
                time_engine,
                *(engine, placement.device_of(engine), folder),
                python=python,
                environment=POOLED_MALLOC,
            )
            for engine, python in pythons.items()
        }
    table = {name: {engine: columns[engine][name] for engine in pythons} for name in LOSSES}
    print_table(table, "warm")
    return all(isinstance(outcome, dict) for row in table.values() for outcome in row.values())
