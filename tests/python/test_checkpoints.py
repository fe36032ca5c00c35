"""save and load: values, structure, other libraries' files and the random state."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

import brazen as bz

VERSION_ONE = Path(__file__).parents[1] / "files/version1.safetensors"
DTYPES = [name for name in bz.__array_namespace_info__().dtypes() if name != "complex128"]
DTYPES = sorted({*DTYPES, "float16", "bfloat16"})


@pytest.fixture
def path(tmp_path: Path) -> Path:
    return tmp_path / "state.safetensors"


def bits(tensor: torch.Tensor) -> tuple:
    return tensor.dtype, tensor.shape, tensor.reshape(-1).view(torch.uint8).tolist()


def outline(state):
    """Equal only if types, order and bits are."""
    if isinstance(state, bz.Array):
        return bits(torch.from_dlpack(state.to_device("cpu")))
    if isinstance(state, dict):
        return "dict", [(repr(key), outline(value)) for key, value in state.items()]
    if isinstance(state, list | tuple):
        return type(state), list(map(outline, state))
    return repr(state)


def every_dtype() -> dict[str, torch.Tensor]:
    """Random bits, so NaNs with payloads too."""
    generator, tensors = torch.Generator().manual_seed(0), {}
    for name in DTYPES:
        dtype = getattr(torch, name)
        data = torch.randint(
            2 if name == "bool" else 256, (15 * dtype.itemsize,), generator=generator
        )
        values = data.to(torch.uint8).view(dtype).reshape(3, 5)
        tensors |= {name: values, f"{name}.0d": values[0, 0].clone()}
        tensors[f"{name}.empty"] = torch.empty((2, 0), dtype=dtype)
    return tensors


@pytest.mark.any_device
def test_both_ways_against_the_official_package(path: Path) -> None:
    tensors = every_dtype()
    expected = {name: bits(tensor) for name, tensor in tensors.items()}
    safetensors.torch.save_file(tensors, path)
    with bz.flag_scope(amp_level=6):
        loaded = bz.load(path)
    assert {name: outline(array) for name, array in loaded.items()} == expected
    assert {array.device for array in loaded.values()} == {bz.ones(1).device}

    path.unlink()
    bz.save(loaded, path)
    theirs = safetensors.torch.load_file(path)
    assert {name: bits(tensor) for name, tensor in theirs.items()} == expected
    contents = path.read_bytes()
    length = int.from_bytes(contents[:8], "little")
    for name, entry in json.loads(contents[8 : 8 + length]).items():
        if name != "__metadata__":
            assert (8 + length + entry["data_offsets"][0]) % tensors[name].itemsize == 0


@pytest.mark.any_device
def test_views_and_pending_arrays_are_saved_as_they_read(path: Path) -> None:
    x = bz.arange(6).reshape(2, 3)
    row = x[0]
    x[0, 0] = 9
    state = {"t": x.T, "row": row, "mask": x[x > 3], "wide": bz.broadcast_to(row, (2, 3)), "x": x}
    bz.save(state, path)
    assert outline(bz.load(path)) == outline(state)
    assert bz.load(path)["row"].tolist() == [9, 1, 2]


def test_other_libraries_arrays_keep_their_dtypes(path: Path) -> None:
    host = np.arange(3, dtype=np.float32) / 3
    shared = bz.asarray(host, copy=False)
    weight = torch.nn.Parameter(torch.ones(2, 3, dtype=torch.bfloat16))
    with bz.flag_scope(amp_level=5):
        bz.save([host[::-1], host.astype(">f8"), shared, weight, np.float32(0.5), np.int8(3)], path)
    backwards, swapped, copied, parameter, *numbers = bz.load(path)
    assert (backwards.dtype, backwards.tolist()) == (bz.float32, host[::-1].tolist())
    assert swapped.tolist() == copied.tolist() == host.tolist()
    assert outline(parameter) == bits(weight.detach())
    assert repr(numbers) == "[0.5, 3]"


def test_nested_state_comes_back_exactly(path: Path) -> None:
    x = bz.arange(3)
    state = {
        "z": {"b": x, "a": x + 1, 0: [x + 2, (x + 3,)], "0": {}},
        "z/b": x + 4,
        "__metadata__": x + 5,
        "": x + 6,
        'wörter\n"': ["\udc80", "", None, True, (), [], {"array": "z/b"}],
        "numbers": [1, 1.0, -0.0, 5e-324, 0.1 + 0.2, math.inf, math.nan, -(2**63), 2**63, 10**40],
    }
    bz.save(state, path)
    loaded = bz.load(path)
    assert outline(loaded) == outline(state)
    assert loaded.path == loaded["z"].path == str(path)
    assert safetensors.torch.load_file(path)["z/0/1/0"].tolist() == [3, 4, 5]
    for alone in (x, {}, [x], 3):
        bz.save(alone, path)
        assert outline(bz.load(path)) == outline(alone)


def test_loaded_arrays_can_be_written_and_differentiated(path: Path) -> None:
    bz.save({"w": bz.ones(())}, path)
    state = bz.load(path)
    w = state["w"]
    w += 2
    assert bz.grad(w * w, state["w"]).item() == 6
    assert bz.load(path)["w"].item() == 1


def test_loading_takes_no_memory_but_the_arrays(path: Path) -> None:
    bz.save({"w": np.ones(1 << 20, np.float32)}, path)
    bz.empty_cache()
    bz.reset_peak_bytes()
    before = bz.stats()["bytes_in_use"]
    bz.load(path)
    assert bz.stats()["peak_bytes"] - before <= 4 << 20


def version_one_state() -> dict:
    return {
        "model": {
            "fc.weight": bz.arange(6, dtype="float32").reshape(2, 3),
            "fc.bias": bz.asarray([1.5, -2], "bfloat16"),
            "count": bz.asarray(7),
        },
        "random": bz.asarray([2**63 + 5], "uint64"),
        "epoch": 3,
        "config": {"name": "first", "betas": (0.9, 0.999), 7: True, "none": None, "big": 2**70},
        "losses": [0.5, math.nan],
    }


def test_the_file_of_version_one_loads_for_ever(path: Path) -> None:
    assert outline(bz.load(VERSION_ONE)) == outline(version_one_state())
    bz.save(version_one_state(), path)
    assert path.read_bytes() == VERSION_ONE.read_bytes(), "another format needs another version"


def test_a_header_length_may_look_like_a_pickle(path: Path) -> None:
    header = b'{"b":{"dtype":"BOOL","shape":[2],"data_offsets":[0,2]}}'.ljust(0x0280)
    path.write_bytes(len(header).to_bytes(8, "little") + header + b"\0\xff")
    assert bz.load(path)["b"].astype("int32").tolist() == [0, 1]


def test_a_sharded_folder_from_the_hub(tmp_path: Path) -> None:
    from huggingface_hub import save_torch_state_dict

    tensors = {f"layer.{n}.weight": torch.full((4, 4), n, dtype=torch.bfloat16) for n in range(5)}
    blobs, snapshot = tmp_path / "blobs", tmp_path / "snapshot"
    blobs.mkdir()
    snapshot.mkdir()
    save_torch_state_dict(tensors, blobs, max_shard_size=64)
    for number, file in enumerate(list(blobs.iterdir())):  # as the hub's cache lays them out
        file.rename(blobs / str(number))
        (snapshot / file.name).symlink_to(f"../blobs/{number}")
    assert len(list(snapshot.iterdir())) == 4
    for source in (snapshot, snapshot / "model.safetensors.index.json"):
        loaded = bz.load(source)
        assert loaded.path == str(source)
        assert {n: outline(x) for n, x in loaded.items()} == {
            n: bits(x) for n, x in tensors.items()
        }


def test_the_one_checkpoint_of_a_folder_is_found(tmp_path: Path) -> None:
    (tmp_path / "._adapter.safetensors").write_bytes(b"from macOS")
    bz.save({"a": 1}, tmp_path / "adapter.safetensors")
    assert bz.load(tmp_path) == {"a": 1}
    bz.save({"b": 1}, tmp_path / "other.safetensors")
    with pytest.raises(ValueError, match=r"name one: adapter.safetensors, other.safetensors"):
        bz.load(tmp_path)
    bz.save({"c": 1}, tmp_path / "model.safetensors")
    assert bz.load(tmp_path) == {"c": 1}


def test_numpys_files_load(tmp_path: Path) -> None:
    values = np.arange(6, dtype=np.float32).reshape(2, 3) / 7
    arrays = {"f": np.asfortranarray(values), "big": values.astype(">i2"), "empty": values[:0]}
    arrays |= {"scalar": np.array(1 + 2j), "mask": values > 0.3}
    np.savez_compressed(tmp_path / "all.npz", **arrays)
    with bz.flag_scope(amp_level=5):
        archive = bz.load(tmp_path / "all.npz")
        assert (list(archive), archive.path) == (list(arrays), str(tmp_path / "all.npz"))
        for name, expected in arrays.items():
            np.save(tmp_path / "one.npy", expected)
            for loaded in (archive[name], bz.load(tmp_path / "one.npy")):
                native = expected.astype(expected.dtype.newbyteorder("="))
                np.testing.assert_array_equal(loaded.numpy(), native, strict=True)


def test_numpys_order_of_arguments_gives_numpys_files(tmp_path: Path) -> None:
    x = bz.arange(3)
    bz.save(tmp_path / "a.npy", x)
    bz.save(str(tmp_path / "b"), [0, 1, 2])
    bz.save(x, tmp_path / "c.npy")
    np.save(tmp_path / "d", x)
    assert [np.load(tmp_path / f"{name}.npy").tolist() for name in "abcd"] == [[0, 1, 2]] * 4
    bz.save({"file": x}, tmp_path / "e.npz")
    assert np.load(tmp_path / "e.npz")["file"].tolist() == [0, 1, 2]
    bz.save({}, tmp_path / "e.npz")
    assert bz.load(tmp_path / "e.npz") == {}
    bz.save(tmp_path / "f.safetensors", {"x": x})
    assert safetensors.torch.load_file(tmp_path / "f.safetensors")["x"].tolist() == [0, 1, 2]


@pytest.mark.any_device
def test_the_random_state_comes_back(path: Path) -> None:
    with bz.flag_scope(amp_level=6):
        bz.save(bz.get_rng_state(), path)
    drawn = bz.rand(4).tolist(), bz.randperm(9).tolist()
    assert bz.rand(4).tolist() != drawn[0]
    bz.set_rng_state(bz.load(path))
    assert (bz.rand(4).tolist(), bz.randperm(9).tolist()) == drawn
    with pytest.raises(ValueError, match="one uint64 of get_rng_state, got uint8"):
        bz.set_rng_state(torch.get_rng_state())
