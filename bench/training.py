"""A training step with Adam and its loss read back, beside the peers, and the memory it takes.

Every engine starts from the same weights and must give PyTorch's first losses.
"""

import statistics
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from comparison import POOLED_MALLOC, Outcome, is_all_right, print_table
from engines import ENGINES, Placement
from measuring import in_fresh_process, median_seconds
from networks import NETWORKS, SMALL_BATCH, USUAL_BATCH
from programs import Array, Program

RATE = 1e-3
CHECKED_STEPS = 4
TIMED_SECONDS = 2.0
LONG_RUN = 10_000
ENGINE_NAMES = ["brazen", "torch", "torch.compile", "jax.jit"]


def trainer(engine_name: str, device: str, name: str, folder: str) -> Callable[[], float]:
    network = NETWORKS[name]
    batch = Program(tuple, (network.batch, network.labels), 0).make_inputs()
    start = dict(np.load(Path(folder, f"{name}.npz")))
    if engine_name == "jax.jit":
        import_module("jax").config.update("jax_platforms", device)
        make: Callable[..., Callable[[], float]] = import_module("jax_networks").trainer
        return make(name, start, *batch, RATE)

    engine = ENGINES[engine_name](device)
    library = import_module(engine_name.split(".")[0])
    model = network.build(library).to(device)
    model.load_state_dict({key: engine.from_numpy(value) for key, value in start.items()})
    optimizer = library.optim.Adam(model.parameters(), lr=RATE)
    x, labels = map(engine.from_numpy, batch)

    def loss_of(x: Array, labels: Array) -> Array:
        return library.nn.functional.cross_entropy(model(x), labels)

    def own_step() -> float:
        loss = loss_of(x, labels)
        optimizer.step(loss)
        return float(loss)

    if engine_name == "brazen":
        return own_step
    forward, update = loss_of, optimizer.step
    if engine_name == "torch.compile":
        library.compiler.reset()
        forward, update = library.compile(forward, dynamic=False), library.compile(update)

    def torch_step() -> float:
        optimizer.zero_grad()
        loss = forward(x, labels)
        loss.backward()
        update()
        return float(loss.detach())

    return torch_step


def save_starts(folder: str, names: list[str]) -> dict[str, list[float]]:
    """Gives the first losses."""
    torch = import_module("torch")
    torch.manual_seed(0)
    losses = {}
    for name in names:
        np.savez(Path(folder, f"{name}.npz"), **NETWORKS[name].build(torch).state_dict())
        step = trainer("torch", "cpu", name, folder)
        losses[name] = [step() for _ in range(CHECKED_STEPS)]
    return losses


def time_network(
    engine_name: str, device: str, name: str, folder: str, expected: list[float], seconds: float
) -> Outcome:
    step = trainer(engine_name, device, name, folder)
    if not np.allclose([step() for _ in expected], expected, rtol=2e-3):
        return "WRONG"
    for _ in range(2):  # A kernel may be compiled again once it is hot.
        median_seconds(step, seconds / 4)
        if engine_name == "brazen":
            import_module("brazen").sync_all()
    return {"warm": median_seconds(step, seconds)}


def resident_bytes() -> tuple[int, int]:
    """Now and at the peak, without the pages of libraries."""
    lines = Path("/proc/self/status").read_text().splitlines()
    sizes = {line.split(":")[0]: int(line.split()[1]) << 10 for line in lines if "kB" in line}
    return sizes["RssAnon"], sizes["VmHWM"] - sizes["RssFile"]


def memory_growth(engine_name: str, name: str, folder: str, counts: list[int]) -> list[int]:
    """The process's peak after each count of steps, over what it took to import the library."""
    library: Any = import_module(engine_name)
    library.optim.Adam([library.zeros(1)])  # PyTorch imports much more for its first optimizer.
    imported, _ = resident_bytes()
    step = trainer(engine_name, "cpu", name, folder)
    peaks = []
    for count in np.diff([0, *counts]):
        for _ in range(count):
            step()
        peaks.append(resident_bytes()[1] - imported)
    return peaks


def report_memory(pythons: Mapping[str, str], folder: str) -> None:
    def megabytes(engine: str, name: str, *counts: int) -> list[str]:
        peaks = in_fresh_process(
            memory_growth, engine, name, folder, counts, python=pythons[engine]
        )
        return [f"{peak / 1e6:.1f} MB" for peak in peaks]

    print(f"\n{'peak memory in 100 steps':26}{'brazen':>15}{'torch':>15}")
    for name in USUAL_BATCH:
        cells = [megabytes(engine, name, 100)[0] for engine in ("brazen", "torch")]
        print(f"{name:26}" + "".join(f"{cell:>15}" for cell in cells))
    early, late = megabytes("brazen", "mlp", LONG_RUN // 10, LONG_RUN)
    print(f"mlp: {early} after {LONG_RUN // 10:,} steps, {late} after {LONG_RUN:,}", flush=True)


def print_means(table: Mapping[str, Any]) -> None:
    for label, names in (("usual", USUAL_BATCH), ("small", SMALL_BATCH)):
        ratios = [table[name]["torch"]["warm"] / table[name]["brazen"]["warm"] for name in names]
        mean = statistics.geometric_mean(ratios)
        print(f"PyTorch eager / brazen at the {label} batches: geometric mean {mean:.3g}")


def report(pythons: Mapping[str, str], placement: Placement) -> bool:
    """Says whether every result was right."""
    names = ["mlp"] if placement.is_rehearsal else list(NETWORKS)
    seconds = 0 if placement.is_rehearsal else TIMED_SECONDS
    with TemporaryDirectory() as folder:
        losses = in_fresh_process(save_starts, folder, names, python=pythons["torch"])
        table = {
            name: {
                engine: in_fresh_process(
                    time_network,
                    *(engine, placement.device_of(engine), name, folder, losses[name], seconds),
                    python=python,
                    environment=POOLED_MALLOC,
                )
                for engine, python in pythons.items()
            }
            for name in names
        }
        print_table(table, "warm")
        if is_all_right(table) and not placement.is_rehearsal:
            print_means(table)
        if placement.device == "cpu":
            report_memory(pythons, folder)
    return is_all_right(table)
