"""How each library runs a program. A library is imported only in the process that times it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
from assignable import with_assignment
from numpy.typing import NDArray
from programs import Array, Function, Program


@dataclass(frozen=True)
class Engine:
    version: str
    from_numpy: Callable[[NDArray[Any]], Array]
    # Gives a function of the inputs alone, which starts computing dense outputs.
    prepare: Callable[[Function], Function]
    # Returns once these outputs, and all before them, are computed.
    wait: Callable[[tuple[Array, ...]], object] = id
    to_numpy: Callable[[Array], NDArray[Any]] = np.asarray
    # After the warm-up: returns once nothing is being compiled.
    settle: Callable[[], object] = tuple
    # In place of `prepare`, for a function that assigns in place and indexes by masks.
    prepare_assigning: Callable[[Function], Function] | None = None

    def prepared(self, program: Program) -> Function:
        special = self.prepare_assigning if program.assigns else None
        return (special or self.prepare)(program.function)


def brazen_engine(device: str) -> Engine:
    import brazen as bz

    bz.flags.use_cuda = device == "cuda"

    def run(function: Function, *inputs: Array) -> tuple[Array, ...]:
        outputs = function(bz, *inputs)
        bz.sync(*outputs, wait=False)
        return outputs

    return Engine(
        bz.__version__,
        bz.asarray,
        lambda function: partial(run, function),
        bz.sync,
        settle=bz.sync_all,
    )


def numpy_engine(device: str) -> Engine:
    def run(function: Function, *inputs: Array) -> tuple[Array, ...]:
        return tuple([np.asarray(output, order="C") for output in function(np, *inputs)])

    return Engine(np.__version__, np.asarray, lambda function: partial(run, function))


def jax_engine(device: str) -> Engine:
    jax = import_module("jax")
    jax.config.update("jax_platforms", device)
    jax.config.update("jax_enable_x64", True)

    def prepare(function: Function) -> Function:
        compiled: Function = jax.jit(partial(function, jax.numpy))
        return compiled

    return Engine(
        jax.__version__,
        jax.numpy.asarray,
        prepare,
        jax.block_until_ready,
        prepare_assigning=lambda function: prepare(with_assignment(function)),
    )


def torch_namespace(torch: ModuleType, device: str) -> ModuleType:
    """torch, with NumPy's meaning for the names where the two differ."""
    namespace = ModuleType("torch_as_numpy")
    vars(namespace).update(
        {name: value for name, value in vars(torch).items() if not name.startswith("_")},
        arange=lambda count: torch.arange(count, device=device),
        astype=torch.Tensor.to,
        copy=torch.clone,
        max=torch.amax,
        min=torch.amin,
        pad=lambda x, width: torch.nn.functional.pad(x, (width, width) * x.ndim),
        permute_dims=torch.permute,
        std=lambda x, axis=None: torch.std(x, axis, correction=0),
        take=lambda x, indices, axis: torch.index_select(x, axis, indices),
        take_along_axis=lambda x, indices, axis: torch.gather(x, axis, indices),
        var=lambda x, axis, keepdims: torch.var(x, axis, correction=0, keepdim=keepdims),
    )
    return namespace


def torch_engine(device: str, *, compiled: bool) -> Engine:
    torch = import_module("torch")
    namespace = torch_namespace(torch, device)
    if (
        compiled
        and device == "cpu"
        and not import_module("torch._inductor.cpu_vec_isa").pick_vec_isa()
    ):
        raise RuntimeError("torch.compile cannot vectorise here, so it would be no fair peer")

    def prepare(function: Function, *, fullgraph: bool = True) -> Function:
        def run(*inputs: Array) -> tuple[Array, ...]:
            return tuple([output.contiguous() for output in function(namespace, *inputs)])

        if not compiled:
            return run
        # All programs share the code of `run`, and torch stops compiling code that keeps changing.
        torch.compiler.reset()
        optimized: Function = torch.compile(run, fullgraph=fullgraph, dynamic=False)
        return optimized

    return Engine(
        torch.__version__,
        partial(torch.tensor, device=device),
        prepare,
        id if device == "cpu" else lambda _: torch.cuda.synchronize(),
        lambda tensor: tensor.cpu().numpy(),
        prepare_assigning=partial(prepare, fullgraph=False),  # a mask's length breaks the graph
    )


ENGINES: dict[str, Callable[[str], Engine]] = {
    "brazen": brazen_engine,
    "numpy": numpy_engine,
    "torch": partial(torch_engine, compiled=False),
    "torch.compile": partial(torch_engine, compiled=True),
    "jax.jit": jax_engine,
}


@dataclass(frozen=True)
class Placement:
    """Where the engines run. In a rehearsal brazen has an emulated GPU, so the peers have none."""

    device: str
    is_rehearsal: bool = False
    tier: str = "auto"  # brazen's

    def device_of(self, engine: str) -> str:
        return "cpu" if self.is_rehearsal and engine != "brazen" else self.device
