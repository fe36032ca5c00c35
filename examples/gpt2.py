"""Continues a text with GPT-2, in float32, int8 or int4, or measures its perplexity on a file.

examples:
  python examples/gpt2.py "The best way to learn a language is"
  python examples/gpt2.py --form int8 --temperature 0 --tokens 200
  python examples/gpt2.py --form int4 --perplexity /usr/share/common-licenses/GPL-2
"""

import argparse
import math
import sys
import time
from pathlib import Path

from gpt2_model import FORMS, GPT2, generate, load
from hub import find_model
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream
from tqdm import tqdm

import brazen as bz

MODEL = "openai-community/gpt2"


def perplexity(model: GPT2, tokens: list[int]) -> float:
    """Of every token but the first, each seen from the start of its window of n_positions."""
    if len(tokens) < 2:
        raise ValueError("a perplexity needs a text of two tokens or more")
    total, window = 0.0, model.config.n_positions
    for start in tqdm(range(0, len(tokens) - 1, window), unit="window", leave=False, disable=None):
        piece = bz.array(tokens[start : start + window + 1])
        with bz.no_grad():
            logits = model(piece[None, :-1])[0]
            total += float(bz.nn.cross_entropy(logits, piece[1:], reduction="sum"))
    return math.exp(total / (len(tokens) - 1))


def write_text(model: GPT2, tokenizer: Tokenizer, options: argparse.Namespace) -> None:
    end_of_text = model.config.eos_token_id
    prompt = tokenizer.encode(options.prompt).ids or [end_of_text]
    stream = DecodeStream(skip_special_tokens=True)  # A token may end within a character.
    tokens = generate(model, prompt, options.tokens, options.temperature, options.top_k)
    # On a terminal, the text shows its own progress.
    hides_bar = True if sys.stdout.isatty() else None
    count, start, lead = 0, time.perf_counter(), options.prompt
    for token in tqdm(tokens, total=options.tokens, unit="token", leave=False, disable=hides_bar):
        print(lead + (stream.step(tokenizer, token) or ""), end="", flush=True)
        count, lead = count + 1, ""
        if token == end_of_text:
            break
    print()
    print(f"{count} tokens, {count / (time.perf_counter() - start):.1f} a second", file=sys.stderr)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("prompt", nargs="?", default="The first computers were")
    add("--model", default=MODEL, help="a name on Hugging Face, or a folder (default: %(default)s)")
    add("--form", choices=FORMS, default="float32", help="of the weights (default: %(default)s)")
    add("--tokens", type=int, default=100, help="the most to add (default: %(default)s)")
    add("--temperature", type=float, default=0.8, help="0 takes the likeliest token each time")
    add("--top-k", type=int, default=50, help="draw from this many (default: %(default)s)")
    add("--seed", type=int, help="makes the draws repeatable")
    add("--perplexity", type=Path, metavar="FILE", help="measure that of this UTF-8 text instead")
    add("--device", choices=["cpu", "cuda"], default="cpu")
    options = parser.parse_args()
    if options.tokens < 1 or options.top_k < 1 or not options.temperature >= 0:
        parser.error("--tokens and --top-k must be positive, and --temperature not negative")
    return options


def run(options: argparse.Namespace) -> None:
    bz.flags.use_cuda = options.device == "cuda"
    text = options.perplexity and options.perplexity.read_text(encoding="utf-8")
    folder = find_model(options.model)
    tokenizer = Tokenizer.from_str((folder / "tokenizer.json").read_text(encoding="utf-8"))
    model = load(folder, options.form)
    if options.seed is not None:
        bz.seed(options.seed)
    if text is None:
        write_text(model, tokenizer, options)
    else:
        tokens = tokenizer.encode(text).ids
        print(f"perplexity {perplexity(model, tokens):.3f} over {len(tokens)} tokens")


if __name__ == "__main__":
    try:
        run(parse_arguments())
    except (OSError, ValueError, bz.DeviceError) as error:
        sys.exit(f"gpt2.py: {error}")
