"""Measures brazen: its overheads, array programs beside other libraries, and the C++ API.

examples:
  scripts/dev bench
  scripts/dev bench overheads --only recording small_sync
  scripts/dev bench programs --engines brazen numpy --only blur rms_norm
"""

import argparse
import subprocess
import sys
from pathlib import Path

import comparison
import overheads
from engines import ENGINES
from programs import PROGRAMS

NATIVE_PROGRAM = Path(__file__).resolve().parents[1] / "build/dev/bench_native"
SUITES = {
    "overheads": list(overheads.MEASUREMENTS),
    "programs": list(PROGRAMS),
    "native": ["native"],
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suite", nargs="?", choices=SUITES, help="default: all three")
    parser.add_argument(
        "--only",
        nargs="+",
        choices=[*SUITES["overheads"], *SUITES["programs"]],
        metavar="NAME",
        help="some of the overheads or programs: %(choices)s",
    )
    parser.add_argument(
        "--engines",
        nargs="+",
        choices=ENGINES,
        default=list(ENGINES),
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

    options.chosen = {
        suite: [name for name in names if options.only is None or name in options.only]
        for suite, names in SUITES.items()
        if options.suite in (None, suite)
    }
    if not any(options.chosen.values()):
        parser.error(f"--only names nothing in {options.suite}")
    return options


def run_native(program: Path) -> bool:
    if not program.is_file():
        print(f"{program} is missing: scripts/dev build makes it", file=sys.stderr)
        return False
    return subprocess.run([program], check=False).returncode == 0


def main() -> int:
    """A missed target is only printed. A wrong result or a failure also sets the exit status."""
    options = parse_arguments()
    succeeded = True
    if names := options.chosen.get("overheads"):
        overheads.report(names)
        print(flush=True)
    if names := options.chosen.get("programs"):
        pythons = {
            engine: sys.executable if engine in ("brazen", "numpy") else options.peer_python
            for engine in options.engines
        }
        succeeded &= comparison.report(pythons, names)
        print(flush=True)
    if options.chosen.get("native"):
        succeeded &= run_native(options.native)
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main())
