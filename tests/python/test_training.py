"""What a whole training step costs and leaves behind, and the example that trains a network."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from measuring import growth, normal
from PIL import Image

import brazen as bz
from brazen import nn

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/fashion_mnist.py"


def classifier() -> tuple[nn.Module, bz.Array, bz.Array]:
    bz.seed(0)
    model = nn.Sequential(
        *(nn.Linear(200, 300, bias=False), nn.BatchNorm1d(300), nn.ReLU(), nn.Linear(300, 5))
    )
    return model, bz.asarray(normal(40, 200)), bz.randint(0, 5, (40,)).sync()


def products(report: bz.Profile) -> int:
    return sum(kernel.launches * kernel.ops.count("matmul") for kernel in report.kernels)


@pytest.mark.any_device
def test_a_loop_that_keeps_its_losses_keeps_nothing_else() -> None:
    model, x, labels = classifier()
    optimizer = bz.optim.Adam(model.parameters())
    losses = []

    def train(steps: int) -> None:
        for _ in range(steps):
            scores = model(x)
            losses.append(nn.cross_entropy(scores, labels))
            optimizer.step(losses[-1])

    train(3)
    with growth() as grown:
        train(20)
    assert grown["bytes_in_use"] < 1000
    assert grown["history_bytes"] <= 0
    assert float(losses[-1]) < float(losses[0]) / 2


def test_the_forward_pass_runs_once_whatever_is_read_afterwards() -> None:
    model, x, labels = classifier()
    optimizer = bz.optim.SGD(model.parameters(), 0.1)
    with bz.profile_scope(quiet=True) as report:
        shares = nn.log_softmax(model(x), -1)
        optimizer.step(nn.nll_loss(shares, labels))
        bz.sync(shares.argmax(1), *model.buffers())
    assert products(report) == 2 + 3


def test_an_embedding_does_not_make_backward_repeat_the_forward_pass() -> None:
    model = nn.Sequential(nn.Embedding(50, 64), nn.Linear(64, 256), nn.Tanh(), nn.Linear(256, 64))
    optimizer = bz.optim.SGD(model.parameters(), 0.1)
    tokens = bz.randint(0, 50, (600,)).sync()
    with bz.profile_scope(quiet=True) as report:
        optimizer.step(bz.square(model(tokens)).mean())
    assert products(report) == 2 + 4
    assert sum(kernel.launches * kernel.ops.count("tanh") for kernel in report.kernels) == 1


def test_a_step_ends_only_the_history_that_it_went_through() -> None:
    first, second = nn.Linear(3, 3), nn.Linear(3, 1)
    x = bz.asarray(normal(4, 3))
    hidden = first(x)
    loss = second(hidden).sum()
    bz.optim.SGD(second.parameters(), 0.1).step(loss)
    np.testing.assert_allclose(bz.grad(hidden, first.bias), 4)
    with pytest.raises(ValueError, match="retain_graph"):
        bz.grad(loss, first.bias)


def run_example(folder: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, str(EXAMPLE), *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.own_tiers
@pytest.mark.parametrize("options", [[], ["--amp"]])
def test_the_example_learns_fashion_mnist(tmp_path: Path, options: list[str]) -> None:
    result = run_example(tmp_path, "--limit=2000", *options)
    assert (result.returncode, result.stderr) == (0, "")
    assert float(re.findall(r"accuracy ([\d.]+)%", result.stdout)[-1]) > 70
    with Image.open(tmp_path / "fashion-mnist-loss.png") as picture:
        assert picture.width > 500


@pytest.mark.own_tiers
def test_the_example_names_data_that_it_cannot_read(tmp_path: Path) -> None:
    assert "dataset-fashion-mnist" in run_example(tmp_path, "--data=.").stderr
    (tmp_path / "train-images-idx3-ubyte").write_bytes(b"<html>not found</html>")
    assert "cannot read train-images-idx3-ubyte" in run_example(tmp_path, "--data=.").stderr


def test_the_loop_in_the_manual_learns(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    page = (EXAMPLE.parents[1] / "docs/training.md").read_text()
    monkeypatch.chdir(tmp_path)
    bz.seed(0)
    names = {}
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0], names)
    assert float(names["loss"]) < 0.3
    assert bz.load("model.safetensors").keys() == names["model"].state_dict().keys()


@pytest.mark.own_tiers
@pytest.mark.parametrize("name", ["Module", "data", "nn", "optim", "quant"])
def test_networks_are_imported_at_their_first_use(name: str) -> None:
    program = (
        "import sys, brazen as bz\n"
        "assert not {'brazen.data', 'brazen.nn', 'brazen.optim'} & set(sys.modules)\n"
        f"assert {name!r} in dir(bz) and bz.{name}.__doc__"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
