"""GPT-2 generating text in each form, beside transformers and a plain loop in PyTorch.

A GPU machine may have neither a network nor transformers, so there the weights are random and the
loop is the only peer.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from comparison import POOLED_MALLOC
from engines import ENGINES, Placement
from measuring import format_seconds, in_fresh_process, median_seconds, seconds_for

sys.path.append(str(Path(__file__).resolve().parents[1] / "examples"))

FORMS = ["float32", "int8", "int4"]
PROMPTS = [16, 128, 512]  # Generation starts from the first.
NEW_TOKENS = 128
TIMED_SECONDS = 1.0
SMALL_GPT2: dict[str, Any] = {
    "model_type": "gpt2",
    "vocab_size": 50257,
    "n_positions": 1024,
    "n_embd": 768,
    "n_head": 12,
    "n_layer": 12,
    "layer_norm_epsilon": 1e-5,
    "eos_token_id": 50256,
}

# From a prompt and a count, that many of the likeliest tokens.
Generate = Callable[[list[int], int], list[int]]


def prompt_of(length: int) -> list[int]:
    return [int(token) for token in np.random.default_rng(0).integers(256, 5000, length)]


def save_random_model(folder: str) -> None:
    import brazen as bz

    example = import_module("gpt2_model")
    Path(folder, "config.json").write_text(json.dumps(SMALL_GPT2))
    bz.seed(0)
    state = example.GPT2(example.Config.read(Path(folder))).state_dict()
    del state["lm_head.weight"]
    state["wte.weight"] = state["wte.weight"] / 50  # or each token would predict itself
    stored = {name: example.swap_layout(name, values) for name, values in state.items()}
    bz.save(stored, Path(folder, "model.safetensors"))


def brazen_generate(folder: str, form: str) -> Generate:
    example = import_module("gpt2_model")
    model = example.load(Path(folder), form)
    return lambda prompt, count: list(example.generate(model, prompt, count))


def transformers_generate(folder: str, device: str) -> Generate:
    torch, transformers = import_module("torch"), import_module("transformers")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model = transformers.GPT2LMHeadModel.from_pretrained(folder).to(device).eval()
    model.generation_config.eos_token_id = None

    def generate(prompt: list[int], count: int) -> list[int]:
        tokens = torch.tensor([prompt], device=device)
        return list(model.generate(tokens, max_new_tokens=count)[0, len(prompt) :].tolist())

    return generate


def loop_generate(folder: str, device: str) -> Generate:
    """The example's steps in eager PyTorch, with none of a framework's overhead."""
    import brazen as bz

    torch = import_module("torch")
    functional = torch.nn.functional
    weights = {name: torch.tensor(x.data, device=device) for name, x in bz.load(folder).items()}
    heads, width, layers = (SMALL_GPT2[name] for name in ("n_head", "n_embd", "n_layer"))

    def dense(x: Any, name: str) -> Any:
        return torch.addmm(weights[f"{name}.bias"], x, weights[f"{name}.weight"])

    def norm(x: Any, name: str) -> Any:
        return functional.layer_norm(x, [width], weights[f"{name}.weight"], weights[f"{name}.bias"])

    def generate(prompt: list[int], count: int) -> list[int]:
        tokens, start = list(prompt), 0
        table = weights["wte.weight"]
        caches = table.new_zeros(layers, 2, 1, heads, len(prompt) + count, width // heads)
        for end in range(len(prompt), len(prompt) + count):
            x = table[tokens[start:end]] + weights["wpe.weight"][start:end]
            for layer, cache in enumerate(caches):
                parts = dense(norm(x, f"h.{layer}.ln_1"), f"h.{layer}.attn.c_attn")
                parts = parts.view(1, len(x), 3, heads, -1).permute(2, 0, 3, 1, 4)
                cache[..., start:end, :] = parts[1:]
                seen = functional.scaled_dot_product_attention(
                    parts[0], *cache[..., :end, :], is_causal=start == 0
                )
                x += dense(seen.transpose(1, 2).reshape(x.shape), f"h.{layer}.attn.c_proj")
                inner = dense(norm(x, f"h.{layer}.ln_2"), f"h.{layer}.mlp.c_fc")
                x += dense(functional.gelu(inner, approximate="tanh"), f"h.{layer}.mlp.c_proj")
            tokens.append(int(functional.linear(norm(x[-1], "ln_f"), table).argmax()))
            start = end
        return tokens[len(prompt) :]

    decorated: Generate = torch.inference_mode()(generate)
    return decorated


PEERS = {"transformers": transformers_generate, "torch loop": loop_generate}


def time_column(column: str, device: str, folder: str) -> dict[str, Any]:
    engine = ENGINES["torch" if column in PEERS else "brazen"](device)
    generate = PEERS[column](folder, device) if column in PEERS else brazen_generate(folder, column)

    def warm_seconds(length: int, count: int) -> float:
        call = partial(generate, prompt_of(length), count)
        for _ in range(2):  # A kernel may be compiled again once it is hot.
            call()
            engine.settle()
        return median_seconds(call, TIMED_SECONDS)

    return {
        "token": warm_seconds(PROMPTS[0], NEW_TOKENS) / NEW_TOKENS,
        "prompts": [warm_seconds(length, 1) for length in PROMPTS],
        "tokens": generate(prompt_of(PROMPTS[0]), NEW_TOKENS),
    }


def overheads(folder: str, form: str, has_no_grad: bool = True) -> dict[str, float]:
    """Of steps at lengths that the process has not seen, after others have warmed it up."""
    import brazen as bz

    bz.flags.tier = "compiled"
    model = import_module("gpt2_model").load(Path(folder), form)
    bz.flags.no_grad = has_no_grad
    caches = model.new_caches(model.config.n_positions)
    bz.sync(model.features(bz.array([prompt_of(PROMPTS[1])]), caches))

    def step() -> tuple[float, float]:
        start = time.perf_counter()
        token = model(bz.array([[0]]), caches).argmax()
        return time.perf_counter() - start, seconds_for(token.item)

    for _ in range(8):
        step()
    bz.reset_peak_bytes()
    before, samples = bz.stats(), []
    for _ in range(NEW_TOKENS):
        recording, evaluating = step()
        with bz.profile_scope(quiet=True) as profile:
            step()
        kernels = sum(kernel.total_ns for kernel in profile.kernels) / 1e9
        samples.append((recording + evaluating, recording, evaluating - kernels))
    token, recording, planning = map(statistics.median, zip(*samples, strict=True))
    after = bz.stats()
    return {
        "recording": recording / token,
        "planning": planning / token,
        "peak": after["peak_bytes"],
        **{name: after[name] - before[name] for name in ("kernels_compiled", "plan_misses")},
    }


def report_overheads(folder: str) -> None:
    print(
        f"\nover {2 * NEW_TOKENS} new lengths    recording  planning  compiles  plan misses    peak"
    )
    for form, has_no_grad in [*((form, True) for form in FORMS), ("float32", False)]:
        row = in_fresh_process(overheads, folder, form, has_no_grad)
        print(
            f"{form + ('' if has_no_grad else ', no no_grad'):24}"
            f"{row['recording']:9.1%}{row['planning']:10.1%}{row['kernels_compiled']:10}"
            f"{row['plan_misses']:13}{row['peak'] / 1e6:5.0f} MB"
        )


def report(pythons: Mapping[str, str], placement: Placement) -> bool:
    """Says whether float32 gave the peers' tokens."""
    is_cpu = placement.device == "cpu"
    peers = list(PEERS) if is_cpu else ["torch loop"]
    with TemporaryDirectory() as folder:
        if is_cpu:
            example = import_module("gpt2")
            folder = str(example.find_model(example.MODEL))
        else:
            in_fresh_process(save_random_model, folder)
        rows = {}
        for column in (*peers, *FORMS):
            engine = "torch" if column in PEERS else "brazen"
            rows[column] = in_fresh_process(
                time_column,
                *(column, placement.device_of(engine), folder),
                python=pythons[engine],
                environment=POOLED_MALLOC,
            )
        reference = rows[peers[0]]
        lengths = "".join(f"{f'prompt of {length}':>20}" for length in PROMPTS)
        print(f"{f'GPT-2 (x {peers[0]})':24}{'tokens a second':>20}{lengths}")
        for column, row in rows.items():
            cells = [f"{1 / row['token']:.1f} ({reference['token'] / row['token']:.2f})"]
            for own, other in zip(row["prompts"], reference["prompts"], strict=True):
                cells.append(f"{format_seconds(own)} ({other / own:.2f})")
            print(f"{column:24}" + "".join(f"{cell:>20}" for cell in cells))
        agrees = all(rows[peer]["tokens"] == rows["float32"]["tokens"] for peer in peers)
        if not agrees:
            print("WRONG: the tokens of float32 are not the peers'")
        if is_cpu:
            report_overheads(folder)
    print(flush=True)
    return agrees
