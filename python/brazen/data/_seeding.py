"""Random numbers that depend on a sample's place in an epoch, and not on who loads it."""

from __future__ import annotations

import random
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from brazen import _core, _random, distributed
from brazen._flags import flag_scope
from brazen._generators import Generator

Result = TypeVar("Result")


def derived_seed(*parts: object) -> int:
    return random.Random(repr(parts)).getrandbits(63)  # which hashes the text


def drawn_seed() -> int:
    """From brazen's sequence."""
    with flag_scope(use_cuda=False):
        return int(_random.randint(2**63))


def shared_seed() -> int:
    """The same on every rank, even if their sequences have parted."""
    with flag_scope(use_cuda=False):
        return int(distributed.broadcast(drawn_seed()))


def permutation(count: int, seed: int) -> NDArray[np.int64]:
    with flag_scope(use_cuda=False):
        return np.asarray(Generator(seed).permutation(count))


def run_seeded(seed: int, work: Callable[[], Result]) -> Result:
    """On the CPU and without AMP. Each global generator is seeded, and is put back afterwards."""
    torch = sys.modules.get("torch")  # for torchvision's transforms
    pythons, numpys = random.getstate(), np.random.get_state()
    torchs = torch and torch.get_rng_state()
    try:
        random.seed(derived_seed(seed, "python"))
        np.random.seed(divmod(seed, 2**32))
        if torch:
            torch.default_generator.manual_seed(derived_seed(seed, "torch"))
        with flag_scope(use_cuda=False, amp_level=0):
            result: Result = _core._Generator(seed).call(work)
            return result
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)
        if torch:
            torch.set_rng_state(torchs)


class _Sample(threading.local):
    """The one that this thread is loading. Most need no generator, so that is made on demand."""

    place: tuple[int, int] | None = None
    generator: random.Random | None = None


_sample = _Sample()


def load_sample(dataset: Any, index: int, place: tuple[int, int]) -> Any:
    """The place is the epoch's seed and the sample's position in the epoch."""
    outer = _sample.place, _sample.generator
    _sample.place, _sample.generator = place, None
    try:
        return dataset[index]
    except Exception as error:
        error.add_note(f"while loading sample {index} of a {type(dataset).__name__}")
        raise
    finally:
        _sample.place, _sample.generator = outer


def transform_generator() -> random.Random:
    """That of the sample which is being loaded, or else one seeded from brazen's sequence."""
    if _sample.place is None:
        return random.Random(drawn_seed())
    _sample.generator = _sample.generator or random.Random(repr(_sample.place))
    return _sample.generator
