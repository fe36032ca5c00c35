"""The layer check, run on small made-up source trees."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/check_layers.py"
HEADERS = ["core/a.h", "jit/a.h", "ops/a.h", "include/brazen/brazen.h", "python/a.h", "tests/a.h"]


def check(root: Path, source: str, line: str) -> subprocess.CompletedProcess[str]:
    for name, text in [*((header, "") for header in HEADERS), (source, f"// Title.\n{line}\n")]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    command = [sys.executable, str(SCRIPT), str(root)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("jit/b.cpp", '#include "core/a.h"'),
        ("jit/b.cpp", '#include "jit/a.h"'),
        ("core/b.cpp", "#include <vector>"),
        ("core/b.cpp", '// #include "jit/a.h"'),
        ("include/brazen/b.h", '#include "ops/a.h"'),
        ("python/bindings/b.cpp", "#include <brazen/brazen.h>"),
        ("tests/b.cpp", '#include "python/a.h"'),
    ],
)
def test_accepts(tmp_path: Path, source: str, line: str) -> None:
    result = check(tmp_path, source, line)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("core/b.h", '#include "jit/a.h"'),
        ("kernels/cpu/b.cpp", "#  include <jit/a.h>"),
        ("kernels/cpu/b.cpp", '#include "../../ops/a.h"'),
        ("jit/b.cpp", "#include <brazen/brazen.h>"),
        ("include/brazen/b.h", '#include "python/a.h"'),
        ("python/b.cpp", '#include "tests/a.h"'),
    ],
)
def test_rejects_and_names_the_line(tmp_path: Path, source: str, line: str) -> None:
    result = check(tmp_path, source, line)
    assert result.returncode == 1
    assert result.stderr.startswith(f"{source}:2: ")
