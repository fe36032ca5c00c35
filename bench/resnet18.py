"""ResNet-18 on batches of 224 x 224 images, beside PyTorch eager, and the memory that it takes.

The weights are random, so nothing is downloaded. Both libraries must give the same logits.
"""

import sys
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from comparison import POOLED_MALLOC, is_right
from engines import ENGINES, Placement
from measuring import format_seconds, in_fresh_process, median_seconds
from programs import Array

BATCHES = [1, 32]
SIDE = 224
TIMED_SECONDS = 2.0
TOLERANCE = 1e-4
MEMORY_CALLS = 100
# Each column's engine, and whether its images and weights have channels last in memory.
COLUMNS = {
    "brazen": ("brazen", False),
    "torch": ("torch", False),
    "torch, channels last": ("torch", True),
}


def own_model() -> Any:
    sys.path.append(str(Path(__file__).resolve().parents[1] / "examples"))
    return import_module("resnet_model").ResNet18().eval()


def save_weights(folder: str) -> None:
    """Scaled so that every layer counts in the logits."""
    generator = np.random.default_rng(0)
    weights = {}
    for name, array in own_model().state_dict().items():
        if array.ndim > 1:
            values = generator.normal(0, array[0].size ** -0.5, array.shape)
        else:
            is_scale = name.endswith(("weight", "running_var"))
            values = generator.uniform(-0.5, 0.5, array.shape) + is_scale
        weights[name] = values.astype(str(array.dtype))
    np.savez(Path(folder, "weights.npz"), **weights)


def torch_logits(weights: Mapping[str, Array], images: Array) -> Array:
    """What timm's model does, in place where that is."""
    functional = import_module("torch").nn.functional

    def layer(x: Array, conv: str, norm: str, stride: int) -> Array:
        taps = weights[f"{conv}.weight"]
        x = functional.conv2d(x, taps, None, stride, taps.shape[2] // 2)
        names = "running_mean", "running_var", "weight", "bias"
        return functional.batch_norm(x, *(weights[f"{norm}.{name}"] for name in names))

    x = functional.max_pool2d(layer(images, "conv1", "bn1", 2).relu_(), 3, 2, 1)
    for block in (f"layer{stage}.{number}" for stage in (1, 2, 3, 4) for number in (0, 1)):
        shortcut, stride = x, 1
        if f"{block}.downsample.0.weight" in weights:
            shortcut, stride = layer(x, f"{block}.downsample.0", f"{block}.downsample.1", 2), 2
        x = layer(x, f"{block}.conv1", f"{block}.bn1", stride).relu_()
        x = layer(x, f"{block}.conv2", f"{block}.bn2", 1).add_(shortcut).relu_()
    return functional.linear(x.mean((2, 3)), weights["fc.weight"], weights["fc.bias"])


def images_of(batch: int) -> Array:
    return np.random.default_rng(batch).standard_normal((batch, 3, SIDE, SIDE), np.float32)


def time_column(column: str, device: str, folder: str) -> list[float]:
    """For each batch. The logits go into the folder."""
    name, has_channels_last = COLUMNS[column]
    engine, library = ENGINES[name](device), import_module(name)

    def placed(values: Array) -> Array:
        array = engine.from_numpy(values)
        is_moved = has_channels_last and array.ndim == 4
        return array.contiguous(memory_format=library.channels_last) if is_moved else array

    weights = {key: placed(each) for key, each in np.load(Path(folder, "weights.npz")).items()}
    model: Callable[[Array], Array]
    if name == "brazen":
        model = module = own_model()
        module.load_state_dict(weights)
    else:
        library.backends.cudnn.allow_tf32 = False
        library.backends.cudnn.benchmark = True
        model = partial(torch_logits, weights)

    def classify(images: Array) -> Array:
        with library.no_grad():
            return engine.to_numpy(model(images))

    times = []
    for batch in BATCHES:
        call = partial(classify, placed(images_of(batch)))
        for _ in range(2):  # A kernel may be compiled again once it is hot.
            median_seconds(call, TIMED_SECONDS / 4)
            engine.settle()
        times.append(median_seconds(call, TIMED_SECONDS))
        np.save(Path(folder, f"{column}{batch}.npy"), call())
    return times


def peak_bytes(folder: str, has_no_grad: bool) -> list[int]:
    """After a tenth of the calls, and after all."""
    import brazen as bz

    model = own_model()
    model.load_state_dict(bz.load(Path(folder, "weights.npz")))
    bz.flags.no_grad = has_no_grad
    images, peaks = images_of(1), []
    bz.sync_all()
    bz.reset_peak_bytes()
    for _ in range(MEMORY_CALLS):
        model(bz.asarray(images)).numpy()
        peaks.append(bz.stats()["peak_bytes"])
    return [peaks[MEMORY_CALLS // 10 - 1], peaks[-1]]


def report_memory(folder: str) -> None:
    print(f"\n{'peak memory after':24}{MEMORY_CALLS // 10:>16} calls{MEMORY_CALLS:>16} calls")
    for label, has_no_grad in (("with no_grad", True), ("without", False)):
        peaks = in_fresh_process(peak_bytes, folder, has_no_grad)
        print(f"{label:24}" + "".join(f"{peak / 1e6:19.1f} MB" for peak in peaks))


def report(pythons: Mapping[str, str], placement: Placement) -> bool:
    """Says whether the logits agreed."""
    succeeded = True
    with TemporaryDirectory() as folder:
        in_fresh_process(save_weights, folder)
        columns = [
            in_fresh_process(
                time_column,
                *(column, placement.device_of(name), folder),
                python=pythons[name],
                environment=POOLED_MALLOC,
            )
            for column, (name, _) in COLUMNS.items()
        ]
        print(f"{'ResNet-18':24}{''.join(f'{column:>22}' for column in COLUMNS)}  each / brazen")
        for batch, times in zip(BATCHES, zip(*columns, strict=True), strict=True):
            own, *others = (np.load(Path(folder, f"{column}{batch}.npy")) for column in COLUMNS)
            agrees = all(is_right(own, other, TOLERANCE) for other in others)
            succeeded &= agrees
            cells = "".join(f"{format_seconds(time):>22}" for time in times)
            ratios = ", ".join(f"{time / times[0]:.2f}" for time in times[1:])
            print(f"{f'batch {batch}':24}{cells}  {ratios}{'' if agrees else '  WRONG'}")
        if placement.device == "cpu":
            report_memory(folder)
    print(flush=True)
    return succeeded
