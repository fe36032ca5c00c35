"""Tests and times brazen on a GPU machine, with no network, and writes one report.

It uses the Python that runs it, which needs the packages that docs/cuda.md lists.
"""

import argparse
import importlib.util
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import bundle
from provision import BUILD, CORES, ROOT

FOLDER = ROOT / "build/gpu"
EMULATOR = BUILD / "emulator"
REPORTED_LINES = 150
TIME_LIMIT = 480

# A kernel of each layout, with barriers, shuffles and ragged ends.
REHEARSED_SUITES = ["bandwidth", "native", "programs"]
LONG_SUITES = ["gradients", "softmax", "products", "custom", "training", "generation", "resnet"]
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


def tests(is_rehearsal: bool) -> Iterator[Command]:
    workers = "-p", "xdist.plugin", f"-n{min(CORES, 12)}", "--dist=worksteal"
    left_out = ["demo"]  # It needs Pillow.
    if not (shutil.which("mpirun") and importlib.util.find_spec("mpi4py")):
        left_out.append("distributed")
    yield pytest(*workers, *(f"--ignore=tests/python/test_{name}.py" for name in left_out))
    products = [f"tests/python/test_{name}.py" for name in ("matmul", "convolution")]
    yield ["env", "BRAZEN_CUBLASLT=none", "BRAZEN_CUDNN=none", *pytest(*workers, *products)]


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
        f"--native={bundle.NATIVE_BENCHMARK}",
        *(["--rehearse"] if is_rehearsal else []),
    ]
    for suite in REHEARSED_SUITES if is_rehearsal else REHEARSED_SUITES + LONG_SUITES:
        yield [*command, suite]


STAGES: dict[str, Callable[[bool], Iterator[Command]]] = {
    stage.__name__: stage for stage in (tests, sanitizer, bench)
}


def outcome(command: Command, deadline: float | None = None) -> tuple[bool, str]:
    """At the deadline it ends the command and all that it started, and keeps what they printed."""
    if deadline is not None and time.monotonic() >= deadline:
        return False, "not run: the time is up"
    if shutil.which(command[0]) is None:
        return False, f"{command[0]} is missing"
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace", process_group=0
    ) as process:
        try:
            output, _ = process.communicate(timeout=deadline and deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            output = process.communicate()[0] + "\nstopped: the time is up"
        except KeyboardInterrupt:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    return process.returncode == 0, output


def note(report: Path, text: str) -> None:
    """Adds to the report at once, so that it is of use even if the machine goes away."""
    print(text, flush=True)
    with report.open("a") as file:
        print(text, file=file)


def run_stage(name: str, is_rehearsal: bool, report: Path, deadline: float | None) -> bool:
    note(report, f"\n## {name}\n")
    start, passed = time.monotonic(), True
    for command in STAGES[name](is_rehearsal):
        succeeded, output = outcome(command, deadline)
        passed &= succeeded
        note(report, "\n".join(["```", *output.splitlines()[-REPORTED_LINES:], "```\n"]))
    note(report, f"{'Passed' if passed else 'FAILED'} in {time.monotonic() - start:.0f} s.")
    return passed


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
    parser.add_argument("--seconds", type=float, default=TIME_LIMIT, help="in all (%(default)s)")
    options = parser.parse_args(arguments)
    if unknown := set(options.stages) - set(STAGES):
        parser.error(f"there is no stage {unknown.pop()}; the stages are {', '.join(STAGES)}")
    if not bundle.is_current():
        sys.exit(f"{bundle.BUNDLE} is missing or of other sources: run scripts/dev gpu-bundle")
    if not any(bundle.PACKAGES.glob(f"brazen/*{sysconfig.get_config_var('EXT_SUFFIX')}")):
        sys.exit(
            f"the bundle is not for Python {sysconfig.get_python_version()}: see gpu-bundle --help"
        )

    report = options.report.resolve()
    os.chdir(ROOT)
    prepend("PYTHONPATH", bundle.PACKAGES)
    os.environ["BRAZEN_CACHE_DIR"] = str(FOLDER / "kernel-cache")
    os.environ["PYTHONUNBUFFERED"] = "1"
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    if options.rehearse:
        use_emulator()
    deadline = None if options.rehearse else time.monotonic() + options.seconds
    report.parent.mkdir(parents=True, exist_ok=True)
    report.write_text("# GPU check\n\n")
    if options.rehearse:
        note(report, "A rehearsal on the emulator, whose times mean nothing.")
    else:
        note(report, outcome(["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv"])[1])
    chosen = options.stages or STAGES
    failed = [name for name in chosen if not run_stage(name, options.rehearse, report, deadline)]
    print(f"wrote {report}")
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")
