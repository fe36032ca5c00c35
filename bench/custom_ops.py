"""What code ops and meta-operators cost, beside the built-in ops that they stand for."""

import statistics
from collections.abc import Callable, Iterator

import numpy as np
from engines import Placement
from measuring import in_fresh_process, median_seconds, seconds_for, statement_seconds
from overheads import Row, ratio_row

import brazen as bz

CPU = "for (int i = 0; i < in0_shape0; ++i) @out(i) = @in0(i) + @in1(i);"
CUDA = """
    __global__ void add(@ARGS_DEF) {
        @PRECALC
        @out(threadIdx.x) = @in0(threadIdx.x) + @in1(threadIdx.x);
    }
    add<<<1, in0_shape0>>>(@ARGS);
"""
# The smallest header that only nvcc is given.
FOR_NVCC = "#include <thrust/version.h>"


def first_call_seconds(device: str, header: str) -> float:
    bz.flags.use_cuda = device == "cuda"
    x = bz.asarray(np.ones(64, np.float32))
    y = bz.code([64], x.dtype, [x, x], cpu_src=CPU, cuda_src=CUDA, cuda_header=header)
    return seconds_for(y.sync)


def code_ops(device: str) -> Iterator[Row]:
    x = bz.asarray(np.ones(64, np.float32))
    names = {"bz": bz, "x": x, "CPU": CPU, "CUDA": CUDA}
    call = "bz.code(x.shape, x.dtype, [x, x], cpu_src=CPU, cuda_src=CUDA)"
    seconds, baseline = statement_seconds(
        (f"{call}.sync(wait=False)", names), ("(x + x).sync(wait=False)", names)
    )
    yield ratio_row("record and run a cached code op / x + x", seconds, baseline, 3)

    def first_call(header: str) -> float:
        samples = [in_fresh_process(first_call_seconds, device, header) for _ in range(3)]
        return float(statistics.median(samples))

    if device == "cuda":
        yield ratio_row("its first call / with nvcc", first_call(""), first_call(FOR_NVCC), 1 / 5)
    else:
        yield Row("its first call, with an empty cache", 1e3 * first_call(""), unit=" ms")


def meta_operators() -> Iterator[Row]:
    a, b = bz.rand(300, 410).sync(), bz.rand(410, 190).sync()
    images, weights = bz.rand(6, 24, 46, 46).sync(), bz.rand(40, 24, 3, 3).sync()
    terms, windows = [300, 410, 190], [6, 40, 44, 44, 24, 3, 3]
    cases: dict[str, tuple[Callable[[], bz.Array], Callable[[], bz.Array]]] = {
        "matmul": (
            lambda: (a.broadcast(terms, [2]) * b.broadcast(terms, [0])).sum(1),
            lambda: a @ b,
        ),
        "convolution": (
            lambda: (
                images.reindex(windows, ["i0", "i4", "i2+i5", "i3+i6"])
                * weights.broadcast(windows, [0, 2, 3])
            ).sum((4, 5, 6)),
            lambda: bz.nn.conv2d(images, weights),
        ),
        "max pooling": (
            lambda: images.reindex_reduce("maximum", [6, 24, 23, 23], ["i0", "i1", "i2/2", "i3/2"]),
            lambda: images.reshape(6, 24, 23, 2, 23, 2).max((3, 5)),
        ),
    }

    def seconds(record: Callable[[], bz.Array]) -> float:
        return [median_seconds(lambda: record().sync(), 0.5) for _ in range(2)][-1]

    for name, (meta, built_in) in cases.items():
        yield ratio_row(
            f"{name} by meta-operators / built in", seconds(meta), seconds(built_in), None
        )


def report(placement: Placement) -> None:
    with bz.flag_scope(use_cuda=placement.device == "cuda"):
        for rows in (code_ops(placement.device), meta_operators()):
            for row in rows:
                print(row, flush=True)
