"""Dense and convolution layers with bias and ReLU, beside PyTorch's and JAX's."""

import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from comparison import POOLED_MALLOC, TIMED_SECONDS, WARM_UP_SECONDS, is_right
from engines import ENGINES, Placement
from measuring import format_seconds, in_fresh_process, median_seconds
from programs import Array

Call = Callable[[], Array]

GPU_CALLS = 32
TOLERANCES = {"float32": 1e-5, "float16": 2e-3, "bfloat16": 2e-2}
# The values of each integer format. The peers have only int8 for all of them.
RANGES = {"int8": (-128, 128), "int4": (-8, 8), "1 bit": (0, 2)}


@dataclass(frozen=True)
class Layer:
    """Dense if the shapes have two axes. A convolution's are NCHW and OIHW, whatever its layout."""

    dtype: str
    x: tuple[int, ...]
    w: tuple[int, ...]
    stride: int = 1
    layout: str = "NCHW"

    @property
    def groups(self) -> int:
        return self.x[1] // self.w[1]

    def __str__(self) -> str:
        if len(self.x) == 2:
            return f"{self.dtype} {self.x[0]} x {self.x[1]} x {self.w[0]}"
        sizes = "x".join(map(str, self.x))
        kind = "depthwise" if self.groups > 1 else f"to {self.w[0]}"
        return f"{self.dtype} {self.layout} {sizes} {kind}, {self.w[2]}x{self.w[3]}/{self.stride}"

    def values(self) -> list[Array]:
        generator = np.random.default_rng(0)
        shapes = self.x, self.w, self.w[:1]
        if self.dtype in RANGES:
            return [generator.integers(*RANGES[self.dtype], shape, np.int8) for shape in shapes]
        return [generator.uniform(-1, 1, shape).astype(np.float32) for shape in shapes]


DENSE_SIZES = [
    (256, 1024, 1024),
    (1000, 1024, 1024),
    (333, 555, 777),
    (1, 4096, 4096),
    (40, 48, 56),
]
CONVOLUTIONS = [
    ((8, 64, 56, 56), (64, 64, 3, 3), 1),
    ((1, 256, 14, 14), (256, 256, 3, 3), 1),
    ((8, 256, 28, 28), (128, 256, 1, 1), 1),
    ((4, 3, 224, 224), (64, 3, 7, 7), 2),
    ((8, 96, 56, 56), (96, 1, 3, 3), 1),
]
LAYERS = [
    *(
        Layer(dtype, (rows, depth), (columns, depth))
        for dtype in ("float32", "bfloat16", "float16", "int8")
        for rows, depth, columns in DENSE_SIZES
    ),
    *(Layer(dtype, (1, 8192), (16384, 8192)) for dtype in ("int8", "int4")),
    Layer("int4", (256, 1024), (1024, 1024)),
    Layer("1 bit", (1, 1024), (1000, 1024)),
    *(Layer("float32", *each, layout) for layout in ("NCHW", "NHWC") for each in CONVOLUTIONS),
    *(Layer(dtype, *CONVOLUTIONS[0], "NHWC") for dtype in ("bfloat16", "int8")),
]


def in_layout(layer: Layer, values: Array) -> Array:
    is_last = layer.layout == "NHWC" and values.ndim == 4
    return np.ascontiguousarray(np.moveaxis(values, 1, -1)) if is_last else values


def brazen_call(layer: Layer, device: str) -> Call:
    import brazen as bz

    dtype = "int8" if layer.dtype in RANGES else layer.dtype
    x, w, bias = (bz.asarray(in_layout(layer, each), dtype).sync() for each in layer.values())
    if layer.dtype == "1 bit":
        planes = bz.quant.pack_bits(w, 1)
        return lambda: bz.quant.bitserial_dense(x, planes, 1, 1).sync(wait=False)
    function: Callable[..., Array] = bz.nn.linear
    if layer.dtype == "int4":
        function, w = bz.quant.dense_int4, bz.quant.pack_int4(w).sync()
    elif x.ndim == 4:
        options = {"stride": layer.stride, "padding": layer.w[2] // 2, "groups": layer.groups}
        function = partial(bz.nn.conv2d, **options, layout=layer.layout)
    return lambda: bz.relu(function(x, w, bias)).sync(wait=False)


def torch_call(layer: Layer, device: str) -> Call:
    torch = import_module("torch")
    torch.backends.cudnn.allow_tf32 = False
    dtype = getattr(torch, "int8" if layer.dtype in RANGES else layer.dtype)
    x, w, bias = (torch.tensor(each, dtype=dtype, device=device) for each in layer.values())
    if x.ndim == 4:
        is_last = layer.layout == "NHWC"
        if is_last:
            x, w = (each.contiguous(memory_format=torch.channels_last) for each in (x, w))
        if dtype == torch.int8:
            raise NotImplementedError("its int8 convolution has no int32 result")
        options = layer.stride, layer.w[2] // 2, 1, layer.groups
        return lambda: torch.conv2d(x, w, bias, *options).relu_().movedim(1, -1 if is_last else 1)
    if layer.dtype == "1 bit":
        return partial(torch._int_mm, x, w.T)
    if dtype == torch.int8:
        return lambda: torch._int_mm(x, w.T).add_(bias).relu_()
    return lambda: torch.nn.functional.linear(x, w, bias).relu_()


def jax_call(layer: Layer, device: str) -> Call:
    jax = import_module("jax")
    jax.config.update("jax_default_matmul_precision", "highest")
    dtype, wide = ("int8", "int32") if layer.dtype in RANGES else (layer.dtype, None)
    arrays = [jax.numpy.asarray(in_layout(layer, each), dtype) for each in layer.values()]

    def function(x: Array, w: Array, bias: Array) -> Array:
        if x.ndim == 2:
            y = jax.numpy.matmul(x, w.T, preferred_element_type=wide)
            return y if layer.dtype == "1 bit" else jax.nn.relu(y + bias)
        is_last = layer.layout == "NHWC"
        y = jax.lax.conv_general_dilated(
            *(x, w, (layer.stride,) * 2, [(layer.w[2] // 2,) * 2] * 2),
            dimension_numbers=(layer.layout, "OHWI" if is_last else "OIHW", layer.layout),
            feature_group_count=layer.groups,
            preferred_element_type=wide,
        )
        return jax.nn.relu(y + (bias if is_last else bias[:, None, None]))

    return partial(jax.jit(function), *arrays)


CALLS = {"brazen": brazen_call, "torch": torch_call, "jax.jit": jax_call}


def time_engine(name: str, device: str, folder: str) -> list[float | None]:
    """None where the engine has no such layer. The results go into the folder."""
    engine = ENGINES[name](device)
    calls = 1 if device == "cpu" else GPU_CALLS

    def batch(call: Call) -> None:
        for _ in range(calls - 1):
            call()
        engine.wait((call(),))

    times: list[float | None] = []
    for number, layer in enumerate(LAYERS):
        try:
            call = CALLS[name](layer, device)
            result = call()
        except RuntimeError:
            if name == "brazen":
                raise
            times.append(None)
            continue
        values = engine.to_numpy(result.double() if name == "torch" else result)
        np.save(Path(folder, f"{name}{number}.npy"), np.array(values, np.float64, order="C"))
        median_seconds(partial(batch, call), WARM_UP_SECONDS)
        engine.settle()
        times.append(median_seconds(partial(batch, call), TIMED_SECONDS) / calls)
    return times


def report(pythons: Mapping[str, str], placement: Placement) -> bool:
    """Says whether every result agreed with a peer's."""
    succeeded, ratios = True, []
    with TemporaryDirectory() as folder:
        columns = {
            name: in_fresh_process(
                time_engine,
                *(name, placement.device_of(name), folder),
                python=python,
                environment=POOLED_MALLOC,
            )
            for name, python in pythons.items()
        }
        print(f"{'':48}{''.join(f'{name:>10}' for name in columns)}  faster peer / brazen")
        for number, layer in enumerate(LAYERS):
            times = {name: column[number] for name, column in columns.items()}
            peers = {name: time for name, time in times.items() if time and name != "brazen"}
            own, other = (
                np.load(Path(folder, f"{name}{number}.npy"))
                for name in ("brazen", min(peers, key=peers.__getitem__))
            )
            agrees = is_right(own, other, TOLERANCES.get(layer.dtype, 0))
            succeeded &= agrees
            ratios.append(min(peers.values()) / times["brazen"])
            cells = "".join(
                f"{format_seconds(time) if time else '':>10}" for time in times.values()
            )
            print(f"{layer!s:48}{cells}  {ratios[-1]:.2f}{'' if agrees else '  WRONG'}")
    print(f"geometric mean {statistics.geometric_mean(ratios):.3g}, lowest {min(ratios):.3g}\n")
    return succeeded
