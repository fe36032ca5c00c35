"""numpy.ma, which takes the values of brazen arrays. Programs use it to mask what they plot."""

from typing import Any

import numpy as np


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(np.ma, name)  # only now, since it is slow to import
