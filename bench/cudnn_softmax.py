"""On a GPU: softmax over the second axis, beside cuDNN's, which PyTorch does not call."""

import ctypes
from importlib import import_module
from typing import Any

import numpy as np
from comparison import call_seconds, is_right
from engines import Engine, brazen_engine, torch_engine
from measuring import format_seconds
from programs import Function

CASES = [
    ((32, 10), "float32"),
    ((16_384, 1000), "float32"),
    ((1, 16, 256, 256), "float32"),
    ((1, 16, 256, 256), "float64"),
    ((64, 16, 256, 256), "float32"),
]
# From cudnn_graph.h and cudnn_ops.h.
NCHW, ACCURATE, OVER_CHANNELS = 0, 1, 1
DATA_TYPES: dict[str, tuple[int, Any]] = {
    "float32": (0, ctypes.c_float),
    "float64": (1, ctypes.c_double),
}


class Softmax:
    """For PyTorch's tensors of one shape. Both libraries use the default stream."""

    def __init__(self, shape: tuple[int, ...], dtype: str) -> None:
        import_module("torch").backends.cudnn.version()  # loads the library that it came with
        self.library = ctypes.CDLL("libcudnn.so.9")
        self.handle, self.layout = ctypes.c_void_p(), ctypes.c_void_p()
        code, number = DATA_TYPES[dtype]
        self.one, self.zero = ctypes.byref(number(1)), ctypes.byref(number(0))
        self.call("Create", ctypes.byref(self.handle))
        self.call("CreateTensorDescriptor", ctypes.byref(self.layout))
        self.call("SetTensor4dDescriptor", self.layout, NCHW, code, *(*shape, 1, 1)[:4])

    def call(self, name: str, *arguments: Any) -> None:
        if status := getattr(self.library, f"cudnn{name}")(*arguments):
            raise RuntimeError(f"cudnn{name} failed with status {status}")

    def __call__(self, x: Any) -> tuple[Any]:
        y = x.new_empty(x.shape)
        source, result = (ctypes.c_void_p(each.data_ptr()) for each in (x, y))
        operands = self.one, self.layout, source, self.zero, self.layout, result
        self.call("SoftmaxForward", self.handle, ACCURATE, OVER_CHANNELS, *operands)
        return (y,)


def report() -> bool:
    """Says whether the two agreed."""
    brazen, torch = brazen_engine("cuda"), torch_engine("cuda", compiled=False)
    own = brazen.prepare(lambda xp, x: (xp.softmax(x, 1),))
    all_right = True
    for shape, dtype in CASES:
        x = np.random.default_rng(0).random(shape).astype(dtype)
        sides: list[tuple[Engine, Function]] = [(brazen, own), (torch, Softmax(shape, dtype))]
        ours, theirs = (call_seconds(engine, run, [x], "cuda") for engine, run in sides)
        first, second = (engine.to_numpy(run(engine.from_numpy(x))[0]) for engine, run in sides)
        all_right &= (agrees := is_right(first, second, 1e-5))
        times = f"{format_seconds(ours)}, cuDNN {format_seconds(theirs)}"
        print(f"softmax of {dtype} {shape}: {times}{'' if agrees else '  WRONG'}", flush=True)
    return all_right
