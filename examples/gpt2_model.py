"""GPT-2, with a cache of keys and values. Its members are named as in Hugging Face's files."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import brazen as bz
from brazen import nn

# The bits and group size of the blocks' layers, and then of the output embedding, which 4
# bits would ruin.
FORMS = {
    "float32": None,
    "int8": ((8, None), (8, 64)),
    "int4": ((4, 32), (8, 64)),
}


@dataclass(frozen=True)
class Config:
    vocab_size: int
    n_positions: int
    n_embd: int
    n_head: int
    n_layer: int
    layer_norm_epsilon: float
    eos_token_id: int

    @classmethod
    def read(cls, folder: Path) -> Self:
        settings = json.loads((folder / "config.json").read_text())
        if (kind := settings.get("model_type")) != "gpt2":
            raise ValueError(f"{folder} holds a model of type {kind!r}, which is not GPT-2")
        return cls(**{field.name: settings[field.name] for field in fields(cls)})


class Cache:
    """One layer's keys and values of the tokens so far. New ones are written in place."""

    def __init__(self, config: Config, batch: int, capacity: int) -> None:
        features = config.n_embd // config.n_head
        self.entries = bz.zeros((2, batch, config.n_head, capacity, features)).sync()
        self.length = 0

    def extend(self, entries: bz.Array) -> bz.Array:
        """Appends keys and values, and gives all of them."""
        end = self.length + entries.shape[-2]
        self.entries[..., self.length : end, :] = entries
        self.length = end
        return self.entries[..., :end, :]


class Attention(nn.Module):
    def __init__(self, config: Config) -> None:
        self.heads = config.n_head
        self.c_attn = nn.Linear(config.n_embd, 3 * config.n_embd)
        self.c_proj = nn.Linear(config.n_embd, config.n_embd)

    def forward(self, x: bz.Array, cache: Cache | None) -> bz.Array:
        batch, length, _ = x.shape
        parts = self.c_attn(x).reshape(batch, length, 3, self.heads, -1).transpose(2, 0, 3, 1, 4)
        query, (key, value) = parts[0], parts[1:] if cache is None else cache.extend(parts[1:])
        # Each token sees those that were in the cache, and the new ones up to itself.
        past = key.shape[-2] - length
        sees = None
        if past > 0 and length > 1:
            sees = bz.arange(past + length) <= bz.arange(past, past + length)[:, None]
        heads = nn.scaled_dot_product_attention(query, key, value, sees, is_causal=past == 0)
        output: bz.Array = self.c_proj(heads.transpose(1, 2).reshape(x.shape))
        return output


class MLP(nn.Module):
    def __init__(self, config: Config) -> None:
        self.c_fc = nn.Linear(config.n_embd, 4 * config.n_embd)
        self.c_proj = nn.Linear(4 * config.n_embd, config.n_embd)

    def forward(self, x: bz.Array) -> bz.Array:
        output: bz.Array = self.c_proj(nn.gelu(self.c_fc(x), approximate="tanh"))
        return output


class Block(nn.Module):
    def __init__(self, config: Config) -> None:
        self.ln_1 = nn.LayerNorm(config.n_embd, config.layer_norm_epsilon)
        self.attn = Attention(config)
        self.ln_2 = nn.LayerNorm(config.n_embd, config.layer_norm_epsilon)
        self.mlp = MLP(config)

    def forward(self, x: bz.Array, cache: Cache | None) -> bz.Array:
        x = x + self.attn(self.ln_1(x), cache)
        output: bz.Array = x + self.mlp(self.ln_2(x))
        return output


class GPT2(nn.Module):
    def __init__(self, config: Config) -> None:
        self.config = config
        self.wte = nn.Embedding(config.vocab_size, config.n_embd)
        self.wpe = nn.Embedding(config.n_positions, config.n_embd)
        self.h = nn.ModuleList(Block(config) for _ in range(config.n_layer))
        self.ln_f = nn.LayerNorm(config.n_embd, config.layer_norm_epsilon)
        self.lm_head: Any = nn.Linear(config.n_embd, config.vocab_size, bias=False)
        self.lm_head.weight = self.wte.weight

    def new_caches(self, capacity: int, batch: int = 1) -> list[Cache]:
        return [Cache(self.config, batch, capacity) for _ in self.h]

    def features(self, tokens: bz.Array, caches: list[Cache] | None = None) -> bz.Array:
        """For tokens of shape (batch, length), which follow any that the caches hold."""
        start = caches[0].length if caches else 0
        x = self.wte(tokens) + self.wpe(bz.arange(start, start + tokens.shape[1]))
        for layer, block in enumerate(self.h):
            x = block(x, caches[layer] if caches else None)
        output: bz.Array = self.ln_f(x)
        return output

    def forward(self, tokens: bz.Array, caches: list[Cache] | None = None) -> bz.Array:
        """The logits of the token after each."""
        logits: bz.Array = self.lm_head(self.features(tokens, caches))
        return logits


def swap_layout(name: str, values: bz.Array) -> bz.Array:
    """The files have the blocks' matrices as (inputs, outputs), and nn.Linear the reverse."""
    return values.T if name.startswith("h.") and values.ndim == 2 else values


def load(folder: Path, form: str = "float32") -> GPT2:
    """The model in a folder with config.json and safetensors weights, in one of FORMS."""
    model = GPT2(Config.read(folder))
    state = bz.load(folder)
    for key in list(state):
        values, name = state.pop(key), key.removeprefix("transformer.")
        if not name.endswith((".attn.bias", ".attn.masked_bias")):  # These are the causal mask.
            state[name] = swap_layout(name, values)
    model.load_state_dict(state)
    if settings := FORMS[form]:
        of_blocks, of_head = settings
        bz.quant.quantize_layers(model.h, *of_blocks)
        model.lm_head = bz.quant.Linear.from_float(model.lm_head, *of_head)
    return model.eval()


def choose(logits: bz.Array, temperature: float, top_k: int) -> int:
    """The likeliest token at temperature 0. Otherwise, one drawn from the top_k likeliest."""
    if temperature == 0:
        return int(logits.argmax())
    best, tokens = bz.topk(logits, min(top_k, len(logits)))
    noise = -bz.log(-bz.log(bz.rand(best.shape)))  # Gumbel's, so that the largest sum is a draw
    return int(tokens[(best / temperature + noise).argmax()])


def generate(
    model: GPT2, prompt: list[int], count: int, temperature: float = 0, top_k: int = 50
) -> Iterator[int]:
    """The next `count` tokens. After the prompt, each step computes one position."""
    if len(prompt) + count > model.config.n_positions:
        raise ValueError(
            f"the prompt's {len(prompt)} tokens and {count} more "
            f"do not fit the model's {model.config.n_positions} positions"
        )
    caches = model.new_caches(len(prompt) + count)
    tokens = prompt
    for _ in range(count):
        with bz.no_grad():
            logits = model.lm_head(model.features(bz.array([tokens]), caches)[0, -1])
            tokens = [choose(logits, temperature, top_k)]
        yield tokens[0]
