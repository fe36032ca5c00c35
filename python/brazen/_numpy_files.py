"""NumPy's .npy and .npz files, without the pickles that they may hold."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from brazen import _core
from brazen._core import Array
from brazen._structure import LoadedDict, exact_array, loaded_dict


def _write(values: Any, file: Any, label: str) -> None:
    array = np.asarray(values)
    if array.dtype.kind not in "biufc":
        raise TypeError(
            f"save: {label} must be one array of numbers, got {type(values).__name__} of "
            f"{array.dtype}; a .safetensors file takes nested state"
        )
    np.lib.format.write_array(file, array, allow_pickle=False)


def save_array(values: Any, path: str) -> None:
    contents = io.BytesIO()
    _write(values, contents, f"the contents of {path}")
    _core._replace_file(contents.getbuffer(), os.fsencode(path))


def save_archive(arrays: Any, path: str) -> None:
    import zipfile

    if not isinstance(arrays, Mapping) or not all(isinstance(key, str) for key in arrays):
        raise TypeError(f"save: {path} needs a dict of names and arrays")
    contents = io.BytesIO()
    # np.savez would take some names for its own parameters.
    with zipfile.ZipFile(contents, "w") as archive:
        for key, values in arrays.items():
            with archive.open(key + ".npy", "w", force_zip64=True) as member:
                _write(values, member, f"{key!r} in {path}")
    _core._replace_file(contents.getbuffer(), os.fsencode(path))


def find_reader(path: str) -> Callable[[str], Any] | None:
    """By the file's first bytes, whatever its name. None unless it is one of NumPy's."""
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        start = file.read(1024)
    if start.startswith(np.lib.format.MAGIC_PREFIX):
        return _load_array
    first_member = start[30:][: int.from_bytes(start[26:28], "little")]
    is_archive = start.startswith(b"PK\3\4") and first_member.endswith(b".npy")
    is_empty_archive = start == b"PK\5\6" + bytes(18)
    return _load_archive if is_archive or is_empty_archive else None


@contextmanager
def _naming(what: str) -> Iterator[None]:
    """NumPy, zipfile and zlib raise errors of many types for a bad file, and none names it."""
    try:
        yield
    except MemoryError as error:
        raise MemoryError(f"load: {what}: {error}") from None
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            raise
        if "Python objects" in str(error) or "allow_pickle" in str(error):
            raise ValueError(
                f"load: {what}: it holds pickled objects, and loading them can run code. If you "
                "trust the file, read it with numpy.load(path, allow_pickle=True), and give its "
                "arrays to brazen.save"
            ) from None
        reason = "it is truncated" if "mmap length" in str(error) else error
        raise ValueError(f"load: {what}: {reason}") from None


def _load_array(path: str) -> Array:
    with _naming(path):  # A map is checked against the file's size, and is copied only once.
        return exact_array(np.load(path, mmap_mode="r", allow_pickle=False))


def _load_archive(path: str) -> LoadedDict:
    arrays = loaded_dict({}, path)
    with open(path, "rb") as file:
        with _naming(f"{path}: it is truncated or damaged"):
            archive = np.load(file, allow_pickle=False)
        for key in archive:
            with _naming(f"{path}: {key!r}"):
                arrays[key] = exact_array(np.asarray(archive[key]))
    return arrays
