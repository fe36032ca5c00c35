"""Loading a state dict into a module's arrays: all of it or nothing."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from brazen import _core
from brazen._core import Array
from brazen.nn.modules.parameters import replace_all, taken_in

_KINDS = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}  # each holds those before it
_MOST_NAMED = 10


class IncompatibleKeys(NamedTuple):
    """What load_state_dict did not find, and what it had no use for."""

    missing_keys: list[str]
    unexpected_keys: list[str]

    def problems(self) -> list[str]:
        """A phrase for each of the two that is not empty."""
        labelled = zip(("missing", "unexpected"), self, strict=True)
        return [f"{label} {_some(list(map(repr, keys)), ', ')}" for label, keys in labelled if keys]


def _some(phrases: list[str], separator: str) -> str:
    rest = len(phrases) - _MOST_NAMED
    return separator.join(phrases[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")


def _fitted(given: Any, target: Array) -> Array:
    values = taken_in(given)
    if values.shape != target.shape:
        raise ValueError(f"it has shape {values.shape}, and the module's has {target.shape}")
    if _KINDS[values.dtype.kind] > _KINDS[target.dtype.kind]:
        raise TypeError(f"it has dtype {values.dtype}, and the module's has {target.dtype}")
    return values.astype(target.dtype, copy=False)


def source_of(state: Mapping[str, Any]) -> str:
    """The file, if brazen.load has read the dict from one."""
    return str(getattr(state, "path", None) or "the state dict")


def load_into(
    targets: dict[str, Array], state: Mapping[str, Any], strict: bool
) -> IncompatibleKeys:
    if not isinstance(state, Mapping):
        raise TypeError(
            f"load_state_dict: expected a dict of arrays, got {type(state).__name__}; "
            "brazen.load reads one from a file"
        )
    problems = []
    loaded: dict[int, tuple[str, Array]] = {}  # by the identity of the target
    for key in filter(state.__contains__, targets):
        try:
            values = _fitted(state[key], targets[key])
        except (TypeError, ValueError) as error:
            problems.append(f"{key!r}: {error}")
            continue
        first, earlier = loaded.setdefault(id(targets[key]), (key, values))
        if first != key and not _core.array_equal(earlier, values, equal_nan=True):
            problems.append(f"{key!r} differs from {first!r}, and the module ties the two")
    # Files keep one name of a tied weight, and Jittor's and old PyTorch's count no batches.
    given = {id(array) for key, array in targets.items() if key in state}
    absent = [key for key, array in targets.items() if id(array) not in given]
    keys = IncompatibleKeys(
        [key for key in absent if not key.endswith("num_batches_tracked")],
        [key for key in state if key not in targets],
    )
    if problems := (keys.problems() if strict else []) + problems:
        raise ValueError(
            f"load_state_dict: {source_of(state)} does not fit the module: {_some(problems, '; ')}"
        )
    replace_all((targets[key], values) for key, values in loaded.values())
    return keys
