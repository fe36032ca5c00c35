"""What functions.py calls each function with. An input has about as many elements as it is told."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import special


def vector(random: Generator, size: int) -> NDArray[Any]:
    return random.uniform(0.05, 0.95, size).astype(np.float32)


def matrix(random: Generator, size: int) -> NDArray[Any]:
    return vector(random, math.isqrt(size) ** 2).reshape(math.isqrt(size), -1)


def definite(random: Generator, size: int) -> NDArray[Any]:
    noise = matrix(random, size) - 0.5
    return np.asarray((noise + noise.T) / len(noise) + np.eye(len(noise)), np.float32)


INPUTS: dict[str, Callable[[Generator, int], Any]] = {
    "x": vector,
    "y": vector,
    "a": matrix,
    "b": matrix,
    "spd": definite,
    "z": lambda random, size: vector(random, size) + 1j * vector(random, size),
    "za": lambda random, size: matrix(random, size) + 1j * matrix(random, size),
    "mask": lambda random, size: vector(random, size) < 0.5,
    "other": lambda random, size: vector(random, size) < 0.5,
    "i": lambda random, size: random.integers(0, size, size),
    "j": lambda random, size: random.integers(0, 30, size),
    "columns": lambda random, size: random.integers(0, math.isqrt(size), (math.isqrt(size),) * 2),
    "holed": lambda random, size: np.where(random.random(size) < 0.1, np.nan, vector(random, size)),
    "edges": lambda random, size: np.sort(vector(random, min(size, 1000))),
    "taps": lambda random, size: vector(random, 9),
    "row": lambda random, size: vector(random, math.isqrt(size)),
    "points": lambda random, size: vector(random, size // 3 * 3).reshape(-1, 3),
    "series": lambda random, size: vector(random, size).reshape(10, -1),
    "cube": lambda random, size: vector(random, size).reshape(5, -1, 4),
    "n": lambda random, size: size,
    "side": lambda random, size: math.isqrt(size),
    "special": lambda random, size: special,
}

_ARGUMENTS = {
    "a": "diag diagonal trace tril triu fliplr flipud rot90 matrix_transpose transpose unstack"
    " flatten fuse_transpose fft.fft2 fft.fftn fft.rfft2 fft.rfftn linalg.cond linalg.diagonal"
    " linalg.eig linalg.eigvals linalg.matrix_norm linalg.matrix_rank linalg.norm linalg.pinv"
    " linalg.qr linalg.svd linalg.svdvals linalg.trace softmax log_softmax",
    "spd": "linalg.cholesky linalg.det linalg.eigh linalg.eigvalsh linalg.inv linalg.slogdet",
    "spd, b": "linalg.solve linalg.lstsq",
    "a, b": "matmul dot inner tensordot",
    "z": "angle conj real imag fft.fft fft.ifft",
    "z[: n // 2 + 1]": "fft.irfft fft.hfft",
    "za": "fft.ifft2 fft.ifftn",
    "za[:, : side // 2 + 1]": "fft.irfft2 fft.irfftn",
    "mask": "all any argwhere count_nonzero flatnonzero nonzero logical_not",
    "mask, other": "logical_and logical_or logical_xor",
    "i": "bincount bitwise_invert unique unique_all unique_counts unique_inverse unique_values",
    "i, j": "bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift isin",
    "holed": "nan_to_num nanargmax nanargmin nancumprod nancumsum nanmax nanmean nanmedian nanmin"
    " nanprod nanstd nansum nanvar",
    "n, dtype=xp.float32": "arange empty ones zeros",
    "n": "rand randn randperm fft.fftfreq fft.rfftfreq",
    "side, dtype=xp.float32": "eye identity tri",
    "side": "tril_indices triu_indices diag_indices",
    "1, 2, n, dtype=xp.float32": "linspace logspace geomspace",
    "[x, y]": "concat stack hstack vstack dstack column_stack block",
    "row, row": "outer linalg.outer kron meshgrid",
    "x, 2": "split array_split hsplit chunk tile repeat full_like",
    "x, taps": "convolve correlate",
    "x, n // 3": "partition argpartition roll delete",
    "series": "cov corrcoef",
    "x, 0.3": "quantile percentile",
    "holed, 0.3": "nanquantile nanpercentile",
    "x, 0": "expand_dims unsqueeze",
    "x, 5": "pad sliding_window_view topk",
    "a, 0, 1": "moveaxis swapaxes",
    "a, (1, 0)": "permute_dims permute",
    "row, (side, side)": "broadcast_to expand",
    "a, 1, columns": "gather",
    "a, 1, columns, b": "scatter scatter_add",
    "x, 1.0 + y": "pow",
}
CALLS = {name: text for text, names in _ARGUMENTS.items() for name in names.split()} | {
    "acosh": "x + 1",
    "add_at": "x * 1, i, y",
    "astype": "x, xp.float64",
    "broadcast_arrays": "row, a",
    "clip": "x, 0.2, 0.8",
    "compress": "mask, x",
    "copyto": "x * 1, y",
    "cross": "points, points",
    "digitize": "x, edges",
    "dsplit": "cube, 2",
    "einsum": "'ij,ij->i', a, b",
    "fromfunction": "lambda row, column: row + column, (side, side), dtype=xp.float32",
    "full": "n, 1.5, dtype=xp.float32",
    "gradient": "x",
    "indices": "(side, side)",
    "insert": "x, n // 3, 1.0",
    "interp": "x, edges, edges",
    "linalg.matrix_power": "spd, 3",
    "put_along_axis": "a * 1, columns, b, 1",
    "randint": "0, 1000, n",
    "ravel_multi_index": "(i, j), (n, 30)",
    "reshape": "x, (2, -1)",
    "searchsorted": "edges, x",
    "select": "[mask, other], [x, y]",
    "take": "x, i",
    "take_along_axis": "a, columns, axis=1",
    "unravel_index": "i, (n // 4, 4)",
    "vsplit": "series, 2",
    "where": "mask, x, y",
}

# For what NumPy has under no such name.
STAND_INS = {
    "add_at": "xp.add.at(x * 1, i, y)",
    "chunk": "xp.split(x, 2)",
    "erf": "special.erf(x)",
    "expand": "xp.broadcast_to(row, (side, side))",
    "flatten": "a.flatten()",
    "fuse_transpose": "xp.transpose(a)",
    "gather": "xp.take_along_axis(a, columns, 1)",
    "lgamma": "special.gammaln(x)",
    "log_softmax": "special.log_softmax(a, -1)",
    "logsumexp": "xp.log(xp.exp(x - (top := x.max())).sum()) + top",
    "permute": "xp.transpose(a, (1, 0))",
    "rand": "xp.random.rand(n)",
    "randint": "xp.random.randint(0, 1000, n)",
    "randn": "xp.random.randn(n)",
    "randperm": "xp.random.permutation(n)",
    "relu": "xp.maximum(x, 0)",
    "rsqrt": "1 / xp.sqrt(x)",
    "scatter": "xp.put_along_axis(a.copy(), columns, b, 1)",
    "scatter_add": "xp.add.at(a.copy(), (xp.arange(side)[:, None], columns), b)",
    "sigmoid": "special.expit(x)",
    "sliding_window_view": "xp.lib.stride_tricks.sliding_window_view(x, 5)",
    "softmax": "special.softmax(a, -1)",
    "topk": "x[xp.argpartition(x, -5)[-5:]]",
    "unsqueeze": "x[None]",
}

FACTORISATIONS = {
    f"linalg.{name}"
    for name in (
        *("cholesky", "cond", "det", "eig", "eigh", "eigvals", "eigvalsh", "inv", "lstsq"),
        *("matrix_power", "matrix_rank", "pinv", "qr", "slogdet", "solve", "svd", "svdvals"),
    )
}

# NumPy gives a view or untouched pages, where a sync stores every element.
UNTOUCHED = {
    *("array_split", "broadcast_arrays", "broadcast_to", "chunk", "diag", "diagonal", "dsplit"),
    *("empty", "empty_like", "expand", "eye", "flip", "fliplr", "flipud", "fuse_transpose"),
    *("hsplit", "identity", "imag", "linalg.diagonal", "matrix_transpose", "moveaxis", "permute"),
    *("permute_dims", "real", "rot90", "sliding_window_view", "split", "swapaxes", "transpose"),
    *("unstack", "vsplit", "zeros", "asarray", "asanyarray", "ascontiguousarray", "expand_dims"),
    *("atleast_1d", "atleast_2d", "atleast_3d", "ravel", "reshape", "squeeze", "unsqueeze"),
}

# These work on no elements, run the caller's code, or have a suite of their own.
NOT_TIMED = {
    *("apply_along_axis", "broadcast", "broadcast_shapes", "broadcast_var", "can_cast", "code"),
    *("device_name", "elementwise", "empty_cache", "explain", "finfo", "flag_scope", "grad"),
    *("iinfo", "index", "iscomplexobj", "isdtype", "isrealobj", "isscalar", "issubdtype", "ix_"),
    *("ndim", "no_grad", "profile_scope", "reindex", "reindex_reduce", "reindex_var", "seed"),
    *("reset_peak_bytes", "result_type", "seterr", "shape", "size", "stats", "sync", "sync_all"),
    "from_dlpack",
}
