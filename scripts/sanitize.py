"""Runs the C++ tests and generated kernels under the address, undefined and thread sanitizers."""

import argparse
import os
import shlex
import subprocess
from pathlib import Path

import provision
from provision import CORES, PYTHON, ROOT, run

KINDS = {"address": "address,undefined", "thread": "thread"}
LAYERS = ("core", "kernels", "jit", "ops")
SUITES = {"address": (*LAYERS, "faults"), "thread": LAYERS}
QUICK_SUITES = ("core",)
SETTINGS = {
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "ASAN_OPTIONS": "allocator_may_return_null=1",
    # Forked children start threads of their own.
    "TSAN_OPTIONS": "halt_on_error=1:die_after_fork=0:allocator_may_return_null=1",
}


def flags(kind: str) -> str:
    return f"-fsanitize={KINDS[kind]} -fno-sanitize-recover=all -g1"


def folder(kind: str) -> Path:
    return ROOT / f"build/sanitize-{kind}"


def environment(kind: str) -> dict[str, str]:
    """Its BRAZEN_CXX instruments generated kernels."""
    folder(kind).mkdir(parents=True, exist_ok=True)
    wrapper = folder(kind) / "kernel-c++"
    script = f'#!/bin/sh\nexec g++ "$@" {flags(kind)}\n'
    if not wrapper.exists() or wrapper.read_text() != script:  # Its time is in the cache's keys.
        wrapper.write_text(script)
        wrapper.chmod(0o755)
    own = {"BRAZEN_CXX": str(wrapper), "BRAZEN_CACHE_DIR": str(folder(kind) / "kernel-cache")}
    return os.environ | SETTINGS | own | {"BRAZEN_COMPILE_TIMEOUT": "300"}


def run_suites(kind: str, suites: tuple[str, ...]) -> None:
    run(
        *("cmake", "-G", "Ninja", "-S", ROOT, "-B", folder(kind), "--log-level=WARNING"),
        *("-DCMAKE_CXX_COMPILER=g++", f"-DPython_EXECUTABLE={PYTHON}"),
        *("-DBRAZEN_BUILD_PYTHON=OFF", "-DBRAZEN_BUILD_PROGRAMS=OFF"),
        *("-DCMAKE_BUILD_TYPE=Sanitize", f"-DCMAKE_CXX_FLAGS=-O1 -w {flags(kind)}"),
    )
    targets = [f"test_{suite}" for suite in suites]
    run("cmake", "--build", folder(kind), "--parallel", str(CORES), "--target", *targets)
    chosen = f"^({'|'.join(suites)})$"
    command = ["ctest", "--output-on-failure", "--no-tests=error", f"-j{CORES}", "-R", chosen]
    subprocess.run(command, cwd=folder(kind), env=environment(kind), check=True)


def run_random_programs(seeds: int) -> None:
    """On the ordinary extension, which marks the ends of its buffers for a loaded sanitizer."""
    libraries = [
        subprocess.check_output(["g++", f"-print-file-name=lib{name}.so"], text=True).strip()
        for name in ("asan", "ubsan", "stdc++")
    ]
    # Python frees little at exit.
    variables = {"LD_PRELOAD": " ".join(libraries), "ASAN_OPTIONS": "detect_leaks=0"}
    for options in ("--variations=3", "--writes"):
        command = [str(PYTHON), "-m", "random_programs", f"--count={seeds}", options]
        print(shlex.join(command), flush=True)
        subprocess.run(
            [*command, "--tiers=compiled"],
            cwd=ROOT / "tests/python",
            env=environment("address") | variables,
            check=True,
        )


def check(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="scripts/dev sanitize", description=__doc__)
    parser.add_argument("kind", nargs="?", choices=KINDS, help="default: both")
    parser.add_argument(
        "--quick", action="store_true", help="only the core's tests and a few generated kernels"
    )
    options = parser.parse_args(arguments)
    provision.python_packages("test")
    provision.test_programs()
    for kind in [options.kind] if options.kind else KINDS:
        run_suites(kind, QUICK_SUITES if options.quick else SUITES[kind])
        if kind == "address":
            run_random_programs(4 if options.quick else 60)
