"""Counts a program's arithmetic by running it in NumPy, as bytes of results of each kind."""

from collections import Counter
from typing import Any

import numpy as np
from programs import Program

# The vector instructions of a short routine, in float32 and float64. Other ufuncs take one.
INSTRUCTIONS = {
    "exp": (12, 18),
    "log": (16, 22),
    "sin": (14, 20),
    "cos": (14, 20),
    "tanh": (16, 20),
}
POWER = (28, 40)

counts: Counter[str] = Counter()


def bare(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return type(value)(map(bare, value))
    return value.view(np.ndarray) if isinstance(value, Counted) else value


def counted(result: Any) -> Any:
    return result.view(Counted) if isinstance(result, np.ndarray) else result


def count_ufunc(name: str, operands: list[Any], result: Any) -> None:
    arrays = [np.asarray(each) for each in operands if np.ndim(each) > 0] or [np.asarray(result)]
    dtype = np.result_type(*arrays)
    width = 4 if dtype == np.float16 else dtype.itemsize
    size = width * max(np.size(result), *(each.size for each in arrays))
    if name == "matmul":
        counts["multiply-add"] += width * result.size * operands[0].shape[-1]
    elif name in ("divide", "sqrt"):
        counts["division"] += size
    else:
        is_power = name == "power" and operands[1] != 2
        instructions = POWER if is_power else INSTRUCTIONS.get(name, (1, 1))
        counts["arithmetic"] += size * instructions[width == 8]


class Counted(np.ndarray[Any, Any]):
    """An array whose ufuncs are counted. Casts, selects and moves are free."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        operands = list(bare(inputs))
        result = getattr(ufunc, method)(*operands, **{k: bare(v) for k, v in options.items()})
        count_ufunc(ufunc.__name__, operands, result)
        return counted(result)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        result = super().__array_function__(function, types, arguments, options)
        if function is np.take:
            counts["unread"] += max(arguments[0].nbytes - result.nbytes, 0)
        return counted(result)


def work_of(program: Program) -> tuple[int, int, dict[str, int]]:
    """The bytes that it must read and write, and its arithmetic."""
    counts.clear()
    inputs = program.make_inputs()
    outputs = program.function(np, *map(counted, inputs))
    read = sum(x.nbytes for x in inputs) - counts.pop("unread", 0)
    return read, sum(x.nbytes for x in outputs), dict(counts)
