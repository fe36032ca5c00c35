"""How each library runs a program. A library is imported only in the process that times it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray
from programs import Array, Function


@dataclass(frozen=True)
class Engine:
    version: str
    from_numpy: Callable[[NDArray[Any]], Array]
    # Gives a function of the inputs alone, which returns once its outputs are computed and dense.
    prepare: Callable[[Function], Function]


def brazen_engine() -> Engine:
    import brazen as bz

    def run(function: Function, *inputs: Array) -> tuple[Array, ...]:
        outputs = function(bz, *inputs)
        bz.sync(*outputs)
        return outputs

    return Engine(bz.__version__, bz.asarray, lambda function: partial(run, function))


def numpy_engine() -> Engine:
    def run(function: Function, *inputs: Array) -> tuple[Array, ...]:
        return tuple([np.asarray(output, order="C") for output in function(np, *inputs)])

    return Engine(np.__version__, np.asarray, lambda function: partial(run, function))


def jax_engine() -> Engine:
    jax = import_module("jax")
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_x64", True)

    def prepare(function: Function) -> Function:
        compiled = jax.jit(partial(function, jax.numpy))
        return lambda *inputs: jax.block_until_ready(compiled(*inputs))

    return Engine(jax.__version__, jax.numpy.asarray, prepare)


def torch_namespace(torch: ModuleType) -> ModuleType:
    """torch, with NumPy's meaning for the names where the two differ."""
    namespace = ModuleType("torch_as_numpy")
    vars(namespace).update(
        {name: value for name, value in vars(torch).items() if not name.startswith("_")},
        astype=torch.Tensor.to,
        max=torch.amax,
        min=torch.amin,
        pad=lambda x, width: torch.nn.functional.pad(x, (width, width) * x.ndim),
        permute_dims=torch.permute,
        std=lambda x, axis=None: torch.std(x, axis, correction=0),
        take=lambda x, indices, axis: torch.index_select(x, axis, indices),
        var=lambda x, axis, keepdims: torch.var(x, axis, correction=0, keepdim=keepdims),
    )
    return namespace


def torch_engine(*, compiled: bool) -> Engine:
    torch = import_module("torch")
    namespace = torch_namespace(torch)
    if compiled and not import_module("torch._inductor.cpu_vec_isa").pick_vec_isa():
        raise RuntimeError("torch.compile cannot vectorise here, so it would be no fair peer")

    def prepare(function: Function) -> Function:
        def run(*inputs: Array) -> tuple[Array, ...]:
            return tuple([output.contiguous() for output in function(namespace, *inputs)])

        if not compiled:
            return run
        # All programs share the code of `run`, and torch stops compiling code that keeps changing.
        torch.compiler.reset()
        optimized: Function = torch.compile(run, fullgraph=True, dynamic=False)
        return optimized

    return Engine(torch.__version__, torch.tensor, prepare)


ENGINES: dict[str, Callable[[], Engine]] = {
    "brazen": brazen_engine,
    "numpy": numpy_engine,
    "torch": partial(torch_engine, compiled=False),
    "torch.compile": partial(torch_engine, compiled=True),
    "jax.jit": jax_engine,
}
