"""The networks that bench/training.py trains. One text serves brazen and PyTorch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from programs import Array, Input

VOCABULARY, WIDTH, HEADS, LAYERS, LENGTH = 1000, 128, 4, 3, 96


def mlp(library: Any) -> Any:
    nn = library.nn
    return nn.Sequential(
        *(nn.Linear(784, 512), nn.ReLU(), nn.Linear(512, 256), nn.ReLU(), nn.Linear(256, 10))
    )


def cnn(library: Any) -> Any:
    """That of examples/fashion_mnist.py."""
    nn = library.nn
    return nn.Sequential(
        *(nn.Conv2d(1, 32, 3, padding=1, bias=False), nn.BatchNorm2d(32), nn.ReLU()),
        nn.MaxPool2d(2),
        *(nn.Conv2d(32, 64, 3, padding=1, bias=False), nn.BatchNorm2d(64), nn.ReLU()),
        nn.MaxPool2d(2),
        *(nn.Flatten(), nn.Linear(64 * 7 * 7, 128), nn.ReLU(), nn.Linear(128, 10)),
    )


def transformer(library: Any) -> Any:
    nn, functional = library.nn, library.nn.functional

    class Block(nn.Module):  # type: ignore[misc,name-defined]
        def __init__(self) -> None:
            super().__init__()
            self.attention_norm, self.dense_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
            self.heads, self.merge = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
            self.up, self.down = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)

        def forward(self, x: Array) -> Array:
            heads = self.heads(self.attention_norm(x)).reshape(*x.shape[:2], 3, HEADS, -1)
            query, key, value = heads.permute(2, 0, 3, 1, 4)
            mixed = functional.scaled_dot_product_attention(query, key, value, is_causal=True)
            x = x + self.merge(mixed.transpose(1, 2).reshape(x.shape))
            return x + self.down(functional.gelu(self.up(self.dense_norm(x))))

    class Transformer(nn.Module):  # type: ignore[misc,name-defined]
        def __init__(self) -> None:
            super().__init__()
            self.tokens, self.places = nn.Embedding(VOCABULARY, WIDTH), nn.Embedding(LENGTH, WIDTH)
            self.blocks = nn.Sequential(*(Block() for _ in range(LAYERS)))
            self.norm, self.words = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, VOCABULARY)

        def forward(self, tokens: Array) -> Array:
            x = self.blocks(self.tokens(tokens) + self.places.weight)
            return self.words(self.norm(x)).reshape(-1, VOCABULARY)

    return Transformer()


@dataclass(frozen=True)
class Network:
    build: Callable[[Any], Any]
    batch: Input
    labels: Input


def at_batch(images: int, sequences: int, suffix: str) -> dict[str, Network]:
    classes = Input((images,), "int64", 0, 10)
    return {
        f"mlp{suffix}": Network(mlp, Input((images, 784)), classes),
        f"cnn{suffix}": Network(cnn, Input((images, 1, 28, 28)), classes),
        f"transformer{suffix}": Network(
            transformer,
            Input((sequences, LENGTH), "int64", 0, VOCABULARY),
            Input((sequences * LENGTH,), "int64", 0, VOCABULARY),
        ),
    }


USUAL_BATCH = at_batch(128, 16, "")
SMALL_BATCH = at_batch(32, 4, "_small")
NETWORKS = USUAL_BATCH | SMALL_BATCH
