"""The networks of bench/networks.py and Adam, as JAX's users write them. Weights are PyTorch's."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from typing import Any

from networks import HEADS, LAYERS
from programs import Array

jax = import_module("jax")
Weights = Mapping[str, Array]


def linear(weights: Weights, name: str, x: Array) -> Array:
    return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]


def norm(weights: Weights, name: str, x: Array, axes: tuple[int, ...] = (-1,)) -> Array:
    standard = jax.nn.standardize(x, axes, epsilon=1e-5)
    return standard * weights[f"{name}.weight"] + weights[f"{name}.bias"]


def mlp(weights: Weights, x: Array) -> Array:
    for name in ("0", "2"):
        x = jax.nn.relu(linear(weights, name, x))
    return linear(weights, "4", x)


def cnn(weights: Weights, x: Array) -> Array:
    """With channels last, which XLA prefers, and no running statistics."""
    x = x.transpose(0, 2, 3, 1)
    window = (1, 2, 2, 1)
    for layer in (0, 4):
        x = jax.lax.conv_general_dilated(
            x, weights[f"{layer}.weight"], (1, 1), "SAME", None, None, ("NHWC", "OIHW", "NHWC")
        )
        x = jax.nn.relu(norm(weights, str(layer + 1), x, (0, 1, 2)))
        x = jax.lax.reduce_window(x, -jax.numpy.inf, jax.lax.max, window, window, "VALID")
    x = x.transpose(0, 3, 1, 2).reshape(len(x), -1)
    return linear(weights, "11", jax.nn.relu(linear(weights, "9", x)))


def transformer(weights: Weights, tokens: Array) -> Array:
    x = weights["tokens.weight"][tokens] + weights["places.weight"]
    for block in (f"blocks.{layer}" for layer in range(LAYERS)):
        heads = linear(weights, f"{block}.heads", norm(weights, f"{block}.attention_norm", x))
        heads = jax.numpy.unstack(heads.reshape(*x.shape[:2], 3, HEADS, -1), axis=2)
        mixed = jax.nn.dot_product_attention(*heads, is_causal=True)
        x = x + linear(weights, f"{block}.merge", mixed.reshape(x.shape))
        wide = linear(weights, f"{block}.up", norm(weights, f"{block}.dense_norm", x))
        x = x + linear(weights, f"{block}.down", jax.nn.gelu(wide, approximate=False))
    logits = linear(weights, "words", norm(weights, "norm", x))
    return logits.reshape(-1, logits.shape[-1])


def trainer(name: str, start: Weights, x: Array, labels: Array, rate: float) -> Callable[[], float]:
    network = {"mlp": mlp, "cnn": cnn, "transformer": transformer}[name.removesuffix("_small")]
    each = jax.tree.map

    def loss_of(weights: Weights, x: Array, labels: Array) -> Array:
        log_shares = jax.nn.log_softmax(network(weights, x))
        return -jax.numpy.take_along_axis(log_shares, labels[:, None], 1).mean()

    def adam(state: Any, x: Array, labels: Array) -> Any:
        weights, means, squares, count = state
        loss, gradients = jax.value_and_grad(loss_of)(weights, x, labels)
        count += 1
        means = each(lambda mean, g: 0.9 * mean + 0.1 * g, means, gradients)
        squares = each(lambda square, g: 0.999 * square + 0.001 * g * g, squares, gradients)
        size, root = rate / (1 - 0.9**count), (1 - 0.999**count) ** -0.5
        weights = each(
            lambda w, mean, square: w - size * mean / (jax.numpy.sqrt(square) * root + 1e-8),
            *(weights, means, squares),
        )
        return loss, (weights, means, squares, count)

    trained = {key: value for key, value in start.items() if key.endswith(("weight", "bias"))}
    zeros = partial(each, jax.numpy.zeros_like, trained)
    state = (each(jax.numpy.asarray, trained), zeros(), zeros(), jax.numpy.float32(0))
    batch = jax.numpy.asarray(x), jax.numpy.asarray(labels)
    compiled = jax.jit(adam, donate_argnums=0)

    def step() -> float:
        nonlocal state
        loss, state = compiled(state, *batch)
        return float(loss)

    return step
