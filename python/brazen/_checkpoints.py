"""save and load. docs/checkpoints.md has the format."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from brazen import _core, _numpy_files
from brazen._structure import flatten, loaded_dict, unflatten

_PATHS = (str, bytes, os.PathLike)


def _checked_path(path: Any, caller: str) -> str:
    if not isinstance(path, _PATHS):
        raise TypeError(f"{caller}: needs the path of a file, got a {type(path).__name__}")
    name = os.fsdecode(path)
    if "\0" in name:
        raise ValueError(f"{caller}: the path {name!r} has a null character")
    return name


def save(state: Any, path: Any) -> None:
    """Write arrays, alone or in nested dicts and lists with plain values, as a safetensors file.

    If it fails, the old file is still whole. A path that ends in .npy or .npz gets NumPy's format.
    save(path, array) does what NumPy's function does.
    """
    import json

    is_numpys_call = isinstance(state, _PATHS) and not isinstance(path, _PATHS)
    if is_numpys_call:
        state, path = path, state
    name = _checked_path(path, "save")
    if name.endswith(".npz"):
        _numpy_files.save_archive(state, name)
    elif name.endswith(".npy"):
        _numpy_files.save_array(state, name)
    elif is_numpys_call and not isinstance(state, Mapping) and not name.endswith(".safetensors"):
        _numpy_files.save_array(state, name + ".npy")
    else:
        arrays, structure = flatten(state)
        _core._save(arrays, json.dumps(structure, separators=(",", ":")), os.fsencode(name))


def load(path: Any) -> Any:
    """Read a safetensors file, a Hugging Face folder or index of shards, or a .npy or .npz file.

    It never runs code. Arrays keep their dtypes, and each dict has the attribute `path`.
    """
    import json

    name = _checked_path(path, "load")
    if reader := _numpy_files.find_reader(name):
        return reader(name)
    arrays, structure = _core._load(os.fsencode(name))
    if not structure:
        return loaded_dict(arrays, name)
    try:
        return unflatten(arrays, json.loads(structure), name)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"load: {name}: its structure is damaged: {error}") from None
