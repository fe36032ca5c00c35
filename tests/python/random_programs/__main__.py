"""Runs random programs, and prints each failure as a small script."""

import argparse
import faulthandler
import json
import sys
from collections import Counter
from functools import partial

import brazen as bz

from . import writes
from .check import TIERS, first_failure
from .generate import generate
from .program import source_of
from .shrink import shrink


def run_values(seed: int, options: argparse.Namespace, reached: Counter[str]) -> None:
    programs = [generate(seed, variation) for variation in range(options.variations)]
    if options.show:
        print(source_of(programs), flush=True)
    reached["programs"] += len(programs)
    if failure := first_failure(programs, reached, options.tiers):
        reached["failures"] += 1
        programs, failure = shrink(programs, failure, partial(first_failure, tiers=options.tiers))
        print(f"# seed {seed}: {failure.kind}: {failure.detail}")
        print(source_of(programs), flush=True)


def run_writes(seed: int, options: argparse.Namespace, reached: Counter[str]) -> None:
    bz.flags.tier = options.tiers[seed % len(options.tiers)]
    lines = writes.generate(seed)
    if options.show:
        print(*lines, sep="\n", flush=True)
    reached["programs"] += 1
    if failure := writes.first_failure(lines, reached):
        reached["failures"] += 1
        lines, failure = writes.shrink(lines, failure)
        print(f"# seed {seed}: {failure.kind}: {failure.detail}", *lines, sep="\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m random_programs", description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="the number of seeds")
    parser.add_argument("--variations", type=int, default=5, help="sets of sizes for each seed")
    parser.add_argument("--show", action="store_true", help="print the programs before they run")
    parser.add_argument("--writes", action="store_true", help="views, writes and gradients")
    parser.add_argument(
        "--tiers", nargs="+", choices=TIERS, default=TIERS, help="--writes takes them in turn"
    )
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    options = parser.parse_args()

    bz.flags.use_cuda = options.device == "cuda"
    faulthandler.enable()
    reached: Counter[str] = Counter()
    for seed in range(options.first, options.first + options.count):
        print(f"seed {seed}", file=sys.stderr, flush=True)  # the last line names a crash's seed
        (run_writes if options.writes else run_values)(seed, options, reached)
    print(json.dumps(reached, sort_keys=True))
    sys.exit(1 if reached["failures"] else 0)


main()
