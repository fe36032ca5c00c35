"""Files that cannot be loaded, and saves that fail."""

import errno
import io
import json
import os
import pickle
import resource
import stat
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch

import brazen as bz


@pytest.fixture
def path(tmp_path: Path) -> Path:
    return tmp_path / "state.safetensors"


def refusal(path: Path, culprit: Path | None = None) -> str:
    with pytest.raises(ValueError) as raised:
        bz.load(path)
    assert str(culprit or path) in str(raised.value)
    return str(raised.value)


def contents(header: object, data_bytes: int = 8) -> bytes:
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + bytes(data_bytes)


def entry(shape=(2,), offsets=(0, 8), dtype="F32") -> dict:
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


def structured(structure: str) -> bytes:
    return contents({"w": entry(), "__metadata__": {"brazen.structure": structure}})


TWICE = f'{{"w":{json.dumps(entry())},"w":{json.dumps(entry(offsets=(8, 16)))}}}'.encode()
BAD_FILES = {
    "the file is empty": b"",
    "not a safetensors file": b"GGUF\3\0\0\0" + bytes(50),
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
    "web page": b"<!doctype html><html>",
    "not valid JSON": contents(b'{"w\xff": 1}'),
    "not a JSON object": contents(b"[" * 100_000 + b"]" * 100_000),
    "'w' needs a dtype": contents({"w": 3}),
    "'v' needs a dtype": contents({"v": entry(shape=[-2])}),
    "'u' needs a dtype": contents({"u": entry(offsets=[0, 8.0])}),
    "'w' has the dtype F8_E4M3": contents({"w": entry([8], dtype="F8_E4M3")}),
    "'w' of shape (3,) and dtype F32 needs 12 bytes": contents({"w": entry([3])}),
    "'huge'": contents({"huge": entry([2**62, 4], [0, 0])}, 0),
    "'deep'": contents({"deep": entry([1] * 17, [0, 4])}, 4),
    "truncated within 'w'": contents({"w": entry([2**40], [0, 2**42])}),
    "'x' overlaps": contents({"w": entry(), "x": entry(offsets=[4, 12])}, 12),
    "'w' follows a gap": contents(TWICE, 16),
    "last 2 bytes belong to no array": contents({"w": entry()}, 10),
    "version 2 of brazen's format": contents({"w": 0, "__metadata__": {"brazen.version": "2"}}),
    "the array 'x' is missing": structured('[{"array": "w"}, {"array": "x"}]'),
    "no place for the array 'w'": structured("[]"),
    "is no value": structured('{"dict": [[[], 1]]}'),
    "structure is damaged": structured("[" * 100_000),
}


@pytest.mark.parametrize("reason", BAD_FILES)
def test_a_bad_file_is_named_with_the_reason(path: Path, reason: str) -> None:
    path.write_bytes(BAD_FILES[reason])
    assert reason in refusal(path)


@pytest.mark.parametrize("ending", ["safetensors", "npy", "npz"])
def test_a_file_cut_at_any_byte_is_refused(tmp_path: Path, ending: str) -> None:
    path, x = tmp_path / f"x.{ending}", np.arange(4)
    bz.save(x if ending == "npy" else {"x": x}, path)
    for size in reversed(range(path.stat().st_size)):
        os.truncate(path, size)
        assert "truncated" in refusal(path) or size < 128


def test_a_bad_member_of_an_archive_is_named(tmp_path: Path) -> None:
    path = tmp_path / "x.npz"
    np.savez(path, fine=np.ones(1), words=np.array(["a"]))
    assert "'words'" in refusal(path)
    np.savez(path, damaged=np.full(4, 0x55, np.uint8))
    path.write_bytes(path.read_bytes().replace(b"UUUU", b"UUUV"))
    assert "'damaged'" in refusal(path)


@pytest.mark.parametrize(
    ("shard", "culprit", "reason"),
    [
        ("a.safetensors", "a.safetensors", "it lacks 'w', which index.json says"),
        ("../outside.safetensors", "index.json", "the shard of 'w' must be"),
        ("..", "index.json", "the shard of 'w' must be"),
        (None, "index.json", "the shard of 'w' must be"),
    ],
)
def test_a_bad_index(tmp_path: Path, shard: str | None, culprit: str, reason: str) -> None:
    folder = tmp_path / "model"
    folder.mkdir()
    bz.save({"w": bz.ones(1)}, tmp_path / "outside.safetensors")
    bz.save({"v": bz.ones(1)}, folder / "a.safetensors")
    (folder / "index.json").write_text(json.dumps({"weight_map": {"w": shard}}))
    assert reason in refusal(folder / "index.json", folder / culprit)


def test_an_incomplete_folder(tmp_path: Path) -> None:
    assert "has no .safetensors file" in refusal(tmp_path)
    torch.save({}, tmp_path / "pytorch_model.bin")
    assert "torch.load" in refusal(tmp_path)
    bz.save({"v": bz.ones(1)}, tmp_path / "model-00001-of-00002.safetensors")
    assert "but no index" in refusal(tmp_path)
    index = {"weight_map": {"w": "model-00002-of-00002.safetensors"}}
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps(index))
    with pytest.raises(FileNotFoundError, match="model-00002-of-00002"):
        bz.load(tmp_path)


class Trap:
    """Makes a folder when it is unpickled."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __reduce__(self):
        return os.mkdir, (str(self.folder),)


def test_no_pickle_is_run(tmp_path: Path) -> None:
    trap = Trap(tmp_path / "sprung")
    torch.save(trap, tmp_path / "a.pt")
    (tmp_path / "b.npy").write_bytes(pickle.dumps(trap))
    (tmp_path / "c.pkl").write_bytes(pickle.dumps(trap, 0))
    np.save(tmp_path / "d.npy", np.array([trap]))
    np.savez(tmp_path / "e.npz", x=np.array([trap]))
    for path in tmp_path.iterdir():
        assert "can run code" in refusal(path)
    assert not trap.folder.exists()


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("writer", ["zip", "legacy", "jittor"])
def test_the_lines_in_the_refusal_of_a_pickle_convert_it(tmp_path: Path, writer: str) -> None:
    path, weight = tmp_path / 'a "modèle".bin', torch.nn.Parameter(torch.eye(2))
    if writer == "jittor":  # which appends a checksum and a tag
        path.write_bytes(pickle.dumps({"w": weight.detach().numpy()}, 4) + bytes(20) + b"HCAJSLHD")
    else:
        torch.save({"w": weight}, path, _use_new_zipfile_serialization=writer == "zip")
    exec(textwrap.dedent(refusal(path).split("\n", 1)[1]), {})
    assert bz.load(path.with_suffix(".safetensors"))["w"].tolist() == weight.tolist()


def test_the_systems_errors_are_pythons(tmp_path: Path) -> None:
    absent = tmp_path / "absent" / os.fsdecode(b"\xff.safetensors")
    for action in (lambda: bz.load(absent), lambda: bz.save({}, absent)):
        with pytest.raises(FileNotFoundError) as raised:
            action()
        assert raised.value.filename == str(absent)
    with pytest.raises(IsADirectoryError):
        bz.save({}, tmp_path)
    with pytest.raises(TypeError, match="needs the path of a file, got a BytesIO"):
        bz.save({}, io.BytesIO())
    os.mkfifo(pipe := tmp_path / "pipe")
    assert "not a regular file" in refusal(pipe)
    with pytest.raises(ValueError, match="not a regular file"):
        bz.save({}, pipe)
    assert pipe.is_fifo()


def test_state_that_cannot_be_saved_leaves_the_old_file(path: Path) -> None:
    bz.save("old", path)
    loop = []
    loop.append(loop)
    for state, error, message in [
        ({"a": {"b": object()}}, TypeError, "'a/b' is of type object"),
        ({"model": torch.nn.ReLU()}, TypeError, r"save its state_dict\(\)"),
        ({"a": {1.5: 0}}, TypeError, "got 1.5 in 'a'"),
        ({"z": np.array([1j])}, TypeError, "'z' is complex128"),
        ({"words": np.array(["a"])}, TypeError, "'words'"),
        ({"loop": loop}, ValueError, "'loop' holds itself"),
    ]:
        with pytest.raises(error, match=message):
            bz.save(state, path)
    assert (bz.load(path), list(path.parent.iterdir())) == ("old", [path])


@pytest.mark.parametrize("name", ["x.safetensors", "x.npz"])
def test_running_out_of_room_leaves_the_old_file(tmp_path: Path, name: str) -> None:
    path, large = tmp_path / name, {"x": bz.zeros(1 << 20).sync()}
    bz.save({"x": bz.ones(1)}, path)
    bz.sync_all()  # The limit would stop a compiler too.
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        with pytest.raises(OSError) as raised:
            bz.save(large, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (raised.value.errno, raised.value.filename) == (errno.EFBIG, str(path))
    assert (bz.load(path)["x"].tolist(), list(tmp_path.iterdir())) == ([1], [path])


def test_permissions_and_links_stay(tmp_path: Path) -> None:
    path, link, usual = tmp_path / ("x" * 255), tmp_path / "latest", tmp_path / "usual"
    link.symlink_to(path.name)
    usual.touch()
    bz.save(1, link)
    assert path.stat().st_mode == usual.stat().st_mode
    path.chmod(0o664)
    bz.save(2, link)
    assert (link.is_symlink(), bz.load(path), stat.S_IMODE(path.stat().st_mode)) == (True, 2, 0o664)


def test_a_reader_among_savers_always_gets_a_whole_file(path: Path) -> None:
    def save_and_load(number: int) -> None:
        bz.save({"number": number, "x": np.full(50_000 + number, number)}, path)
        state = bz.load(path)
        assert set(state["x"].numpy()) == {state["number"]}

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(save_and_load, range(24)))
    assert list(path.parent.iterdir()) == [path]
