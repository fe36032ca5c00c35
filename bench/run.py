"""Measures brazen: its overheads, array programs beside other libraries, and the C++ API.

examples:
  scripts/dev bench
  scripts/dev bench overheads --only recording small_sync
  scripts/dev bench programs --engines brazen numpy --only blur rms_norm
  scripts/dev bench --device cuda
  scripts/dev bench publish
"""

import argparse
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import amp
import bandwidth
import comparison
import cudnn_softmax
import custom_ops
import dropout
import expressions
import functions
import generation
import gradients
import overheads
import products
import publishing
import resnet18
import scaling
import simulations
import tiers
import training
from engines import ENGINES, Placement
from programs import PROGRAMS

import brazen as bz

NATIVE_PROGRAM = Path(__file__).resolve().parents[1] / "build/dev/bench_native"
SUITES = {
    "overheads": list(overheads.MEASUREMENTS),
    "programs": list(PROGRAMS),
    "publish": ["publish"],
    "scaling": ["scaling"],
    "tiers": ["tiers"],
    "functions": [name for name, _ in functions.public_functions()],
    "gradients": ["gradients"],
    "products": ["products"],
    "training": ["training"],
    "generation": ["generation"],
    "resnet": ["resnet"],
    "dropout": ["dropout"],
    "amp": ["amp"],
    "simulations": ["simulations"],
    "custom": ["custom"],
    "expressions": ["expressions"],
    "native": ["native"],
    "softmax": ["softmax"],
    "bandwidth": ["bandwidth"],
}
ONLY_ON = {
    "overheads": "cpu",
    "publish": "cpu",
    "scaling": "cpu",
    "tiers": "cpu",
    "functions": "cpu",
    "dropout": "cpu",
    "simulations": "cpu",
    "expressions": "cpu",
    "softmax": "cuda",
    "bandwidth": "cuda",
}
COMPILERS = ["brazen", "torch.compile", "jax.jit"]
REHEARSED_PROGRAMS = ["rms_norm_small", "column_statistics_small"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suite", nargs="?", choices=SUITES, help="default: all for the device")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument(
        "--rehearse",
        action="store_true",
        help="for an emulated GPU: little work, and peers on the CPU",
    )
    parser.add_argument(
        "--only",
        nargs="+",
        choices=[*SUITES["overheads"], *SUITES["programs"], *SUITES["functions"]],
        metavar="NAME",
        help="some of the overheads, programs or functions",
    )
    parser.add_argument(
        "--engines",
        nargs="+",
        choices=ENGINES,
        metavar="ENGINE",
        help="some of: %(choices)s",
    )
    parser.add_argument(
        "--peer-python",
        default=sys.executable,
        metavar="PATH",
        help="the interpreter that has torch and jax (default: this one)",
    )
    parser.add_argument(
        "--native",
        type=Path,
        default=NATIVE_PROGRAM,
        metavar="PATH",
        help="bench/native.cpp, built",
    )
    options = parser.parse_args()

    options.engines = options.engines or (list(ENGINES) if options.device == "cpu" else COMPILERS)
    options.chosen = {
        suite: [name for name in names if options.only is None or name in options.only]
        for suite, names in SUITES.items()
        if options.suite in (None, suite) and ONLY_ON.get(suite) in (None, options.device)
    }
    if options.suite != "publish":  # It rewrites the docs.
        options.chosen.pop("publish", None)
    if not any(options.chosen.values()):
        parser.error(f"that chooses nothing to measure on the {options.device}")
    return options


def run_native(program: Path, placement: Placement) -> bool:
    if not program.is_file():
        print(f"{program} is missing: scripts/dev build makes it", file=sys.stderr)
        return False
    sizes = ["small"] if placement.is_rehearsal else []
    return subprocess.run([program, placement.device, *sizes], check=False).returncode == 0


def main() -> int:
    """A missed target is only printed. A wrong result or a failure also sets the exit status."""
    options = parse_arguments()
    placement = Placement(options.device, options.rehearse)
    succeeded = True

    def pythons(engines: Sequence[str]) -> dict[str, str]:
        own = ("brazen", "numpy")
        return {name: sys.executable if name in own else options.peer_python for name in engines}

    if options.chosen.get("bandwidth"):
        succeeded &= bandwidth.report(placement)
    if options.chosen.get("softmax") and not options.rehearse:
        succeeded &= cudnn_softmax.report()
    if names := options.chosen.get("overheads"):
        overheads.report(names)
        print(flush=True)
    if names := options.chosen.get("programs"):
        succeeded &= comparison.report(
            pythons(options.engines), placement, REHEARSED_PROGRAMS if options.rehearse else names
        )
        print(flush=True)
    if options.chosen.get("publish"):
        publishing.publish(pythons(list(ENGINES)), options.native.with_name("bench_program"))
    if options.chosen.get("tiers"):
        succeeded &= tiers.report()
    if options.chosen.get("gradients"):
        succeeded &= gradients.report(pythons(COMPILERS), placement)
    if options.chosen.get("products"):
        succeeded &= products.report(pythons(list(products.CALLS)), placement)
    if options.chosen.get("training"):
        succeeded &= training.report(pythons(training.ENGINE_NAMES), placement)
    if options.chosen.get("generation") and not options.rehearse:
        succeeded &= generation.report(pythons(["brazen", "torch"]), placement)
    if options.chosen.get("resnet") and not options.rehearse:
        succeeded &= resnet18.report(pythons(["brazen", "torch"]), placement)
    if options.chosen.get("dropout"):
        succeeded &= dropout.report(options.peer_python)
    bz.flags.tier = "compiled"  # These run in this process, and too few times to settle.
    if names := options.chosen.get("functions"):
        functions.report(names)
    if options.chosen.get("scaling"):
        scaling.report()
    if options.chosen.get("amp"):
        succeeded &= amp.report(placement)
    if options.chosen.get("simulations"):
        succeeded &= simulations.report()
    if options.chosen.get("custom") and not options.rehearse:
        custom_ops.report(placement)
    if options.chosen.get("expressions"):
        expressions.report()
    if options.chosen.get("native"):
        succeeded &= run_native(options.native, placement)
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main())
