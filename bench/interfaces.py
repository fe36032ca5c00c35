"""brazen on the same programs in other ways: from C++, with other kernels and on one thread."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from comparison import Outcome, are_right, time_engine
from measuring import in_fresh_process
from programs import PROGRAMS

import brazen as bz

SETTINGS = {
    "AVX2": {"BRAZEN_ISA": "avx2"},
    "Clang": {"BRAZEN_CXX": "clang++"},
    "1 thread": {"BRAZEN_NUM_THREADS": "1"},
}


def time_from_cpp(executable: Path, name: str, references: str) -> Outcome:
    program = PROGRAMS[name]
    with tempfile.TemporaryDirectory() as folder:
        inputs, outputs = Path(folder, "inputs.safetensors"), Path(folder, "outputs.safetensors")
        bz.save({str(at): bz.asarray(x) for at, x in enumerate(program.make_inputs())}, inputs)
        printed = subprocess.check_output(
            [executable, program.function.__name__, inputs, outputs],
            env={**os.environ, "BRAZEN_CACHE_DIR": folder},
        )
        results = [x.numpy() for _, x in sorted(bz.load(outputs).items())]
    if not are_right(results, Path(references, f"{name}.npz"), program):
        return "WRONG"
    first, warm = map(float, printed.split())
    return {"first": first, "warm": warm}


def time_interfaces(
    executable: Path, names: Sequence[str], references: str
) -> dict[str, dict[str, Outcome]]:
    """By interface, then by program."""
    print("timing brazen from C++", flush=True)
    outcomes = {"C++": {name: time_from_cpp(executable, name, references) for name in names}}
    for interface, environment in SETTINGS.items():
        print(f"with {interface}: ", end="", flush=True)
        arguments = ("brazen", "cpu", "auto", names, references)
        outcomes[interface] = in_fresh_process(
            time_engine, *arguments, python=sys.executable, environment=environment
        )
    return outcomes
