"""Runs Python in a new process, since a process chooses its target once."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any

import brazen as bz


def environment_with(variables: dict[str, object] | None, **settings: object) -> dict[str, str]:
    """`settings` name the BRAZEN_ environment variables, as in isa="avx2"."""
    environment = {f"BRAZEN_{name.upper()}": str(value) for name, value in settings.items()}
    environment |= {name: str(value) for name, value in (variables or {}).items()}
    folders = [Path(bz.__file__).parents[1], Path(__file__).parent]
    environment["PYTHONPATH"] = os.pathsep.join(map(str, folders))
    return os.environ | environment


def run_python(
    *arguments: str, variables: dict[str, object] | None = None, **settings: object
) -> subprocess.CompletedProcess[str]:
    environment = environment_with(variables, **settings)
    return subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True
    )


def output_of(*arguments: str, **settings: Any) -> str:
    result = run_python(*arguments, **settings)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@cache
def instruction_sets() -> list[str]:
    """Those that this machine has, narrowest first."""
    probe = "import brazen as bz; bz.explain(bz.arange(9))"
    found = []
    for isa in ("baseline", "neon", "avx2", "avx512"):
        result = run_python("-c", probe, isa=isa)
        assert result.returncode == 0 or "BRAZEN_ISA" in result.stderr, result.stderr
        found += [isa] if result.returncode == 0 else []
    assert found
    return found
