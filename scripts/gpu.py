"""Builds, tests and times brazen on a GPU machine, with no network, and writes one report.

It uses the Python that runs it, which needs NumPy, pytest, PyTorch and JAX.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from bundle import BUNDLE, CMAKE_OPTIONS
from provision import BUILD, CORES, ROOT

FOLDER = ROOT / "build/gpu"
PACKAGES = FOLDER / "python"
EMULATOR = BUILD / "emulator"
REPORTED_LINES = 120
# For one command, so that a hang leaves time for the other stages.
TIME_LIMIT = 300

# A kernel of each layout, with barriers, shuffles and ragged ends.
SANITIZED_TESTS = "stages_and_searches or several_tiles or (wide_accesses and float16)"

Command = Sequence[str | Path]


def has_hardware(python: str | Path) -> bool:
    probe = "import brazen; raise SystemExit(not brazen.compiler.has_cuda)"
    return subprocess.run([python, "-c", probe], check=False).returncode == 0


def device_name(python: str | Path) -> str:
    probe = "import brazen; print(brazen.device_name())"
    return subprocess.check_output([python, "-c", probe], text=True).strip()


def prepend(variable: str, *folders: Path) -> None:
    os.environ[variable] = os.pathsep.join(
        filter(None, [*map(str, folders), os.environ.get(variable)])
    )


def use_emulator() -> None:
    """For the programs that this process starts."""
    prepend("LD_LIBRARY_PATH", EMULATOR)
    os.environ["BRAZEN_NVRTC"] = str(EMULATOR / "libemulated_nvrtc.so")
    os.environ.pop("CUDA_VISIBLE_DEVICES", None)


def pytest(*arguments: str) -> Command:
    return [sys.executable, "-m", "pytest", "-q", "--tb=short", "--device=cuda", *arguments]


def build(is_rehearsal: bool) -> Iterator[Command]:
    ignored = shutil.ignore_patterns("*.so", "__pycache__")
    shutil.copytree(ROOT / "python/brazen", PACKAGES / "brazen", ignore=ignored, dirs_exist_ok=True)
    yield [
        *("cmake", "-S", ROOT, "-B", FOLDER / "cmake", "--log-level=WARNING", *CMAKE_OPTIONS),
        *(["-GNinja"] if shutil.which("ninja") else []),
        "-DBRAZEN_BUILD_TESTS=OFF",
        f"-DBRAZEN_EXTENSION_DIR={PACKAGES / 'brazen'}",
        f"-DPython_EXECUTABLE={sys.executable}",
    ]
    yield ["cmake", "--build", FOLDER / "cmake", "--parallel", str(CORES)]


def tests(is_rehearsal: bool) -> Iterator[Command]:
    workers = "-p", "xdist.plugin", f"-n{min(CORES, 12)}", "--dist=worksteal"
    yield pytest(*workers, "--ignore=tests/python/test_demo.py")  # It needs Pillow.


def sanitizer(is_rehearsal: bool) -> Iterator[Command]:
    sample = pytest("tests/python/test_cuda_schedules.py", "-k", SANITIZED_TESTS)
    if is_rehearsal:  # compute-sanitizer needs hardware.
        yield sample
        return
    program = shutil.which("compute-sanitizer") or "/usr/local/cuda/bin/compute-sanitizer"
    for tool in ("memcheck", "racecheck", "synccheck"):
        yield [program, f"--tool={tool}", "--error-exitcode=1", *sample]


def bench(is_rehearsal: bool) -> Iterator[Command]:
    command: Command = [
        *(sys.executable, ROOT / "bench/run.py", "--device=cuda"),
        f"--native={FOLDER / 'cmake/bench_native'}",
        *(["--rehearse"] if is_rehearsal else []),
    ]
    for suite in ("bandwidth", "native", "programs"):
        yield [*command, suite]


STAGES: dict[str, Callable[[bool], Iterator[Command]]] = {
    stage.__name__: stage for stage in (build, tests, sanitizer, bench)
}


def outcome(command: Command, seconds: float | None = TIME_LIMIT) -> tuple[bool, str]:
    try:
        result = subprocess.run(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=seconds,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        return False, f"{(error.output or b'').decode(errors='replace')}\n{error}"
    except OSError as error:
        return False, str(error)
    return result.returncode == 0, result.stdout.decode(errors="replace")


def run_stage(name: str, is_rehearsal: bool) -> tuple[bool, str]:
    """Whether it passed, and its section of the report."""
    start = time.monotonic()
    limit = None if is_rehearsal else TIME_LIMIT
    outcomes = [outcome(command, limit) for command in STAGES[name](is_rehearsal)]
    passed = all(succeeded for succeeded, _ in outcomes)
    section = (
        f"\n## {name}: {'passed' if passed else 'FAILED'} in {time.monotonic() - start:.0f} s\n"
    )
    for succeeded, output in outcomes:
        if name != "build" or not succeeded:
            section += "\n```\n" + "\n".join(output.splitlines()[-REPORTED_LINES:]) + "\n```\n"
    return passed, section


def check(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="scripts/dev gpu-check", description=__doc__)
    parser.add_argument(
        "stages", nargs="*", metavar="STAGE", help=f"of {', '.join(STAGES)} (default: all)"
    )
    parser.add_argument(
        "--report", type=Path, default=FOLDER / "report.md", help="default: %(default)s"
    )
    parser.add_argument(
        "--rehearse",
        action="store_true",
        help="on the emulator that 'scripts/dev test' builds; times mean nothing",
    )
    options = parser.parse_args(arguments)
    if unknown := set(options.stages) - set(STAGES):
        parser.error(f"there is no stage {unknown.pop()}; the stages are {', '.join(STAGES)}")
    if not BUNDLE.exists():
        sys.exit(f"{BUNDLE} is missing: run scripts/dev gpu-bundle on a machine with a network")

    report = options.report.resolve()
    os.chdir(ROOT)
    prepend("PYTHONPATH", PACKAGES, BUNDLE / "python")
    os.environ["BRAZEN_CACHE_DIR"] = str(FOLDER / "kernel-cache")
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    if options.rehearse:
        use_emulator()
    text = "# GPU check" + (
        ": a rehearsal on the emulator, whose times mean nothing\n" if options.rehearse else "\n"
    )
    if not options.rehearse:
        text += (
            "\n"
            + outcome(["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"])[1]
        )
    print(text, flush=True)
    failed = []
    # The build is quick when it has nothing to do, and every other stage needs it.
    for name in [each for each in STAGES if each in ("build", *(options.stages or STAGES))]:
        passed, section = run_stage(name, options.rehearse)
        print(section, flush=True)
        text += section
        report.write_text(text)
        failed += [] if passed else [name]
        if "build" in failed:
            break
    print(f"wrote {report}")
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")
