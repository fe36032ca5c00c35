"""Trains a small convolutional network on Fashion-MNIST, by Zalando Research, and plots its loss.

Under `mpirun -n 2` it trains data-parallel.
"""

import argparse
import gzip
import sys
import zlib
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from tqdm import tqdm

import brazen as bz
from brazen import nn

DEBIAN_FOLDER = Path("/usr/share/datasets/fashion-mnist")
CLASSES, SIDE = 10, 28


def read_idx(folder: Path, name: str, rank: int) -> NDArray[np.uint8]:
    """An array of bytes in the IDX format, compressed as it is published or not."""
    paths = [path for path in (folder / f"{name}.gz", folder / name) if path.is_file()]
    if not paths:
        sys.exit(
            f"error: {folder} has no {name}.gz. Install Debian's dataset-fashion-mnist, "
            "or name the folder that has the data with --data"
        )
    try:
        content = paths[0].read_bytes()
        if paths[0].suffix == ".gz":
            content = gzip.decompress(content)
        kind, *shape = np.frombuffer(content, ">u4", 1 + rank)
        if kind != 0x800 + rank:
            raise ValueError(f"it does not hold bytes along {rank} axes")
        return np.frombuffer(content, np.uint8, offset=4 * (1 + rank)).reshape(shape)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        sys.exit(f"error: cannot read {paths[0]}: {error}")


def read_split(folder: Path, split: str, limit: int | None) -> bz.data.TensorDataset:
    images = read_idx(folder, f"{split}-images-idx3-ubyte", 3)
    labels = read_idx(folder, f"{split}-labels-idx1-ubyte", 1)
    return bz.data.TensorDataset(images[:limit, None], labels[:limit].astype(np.int64))


def stage(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
        nn.MaxPool2d(2),
    )


class Network(nn.Module):
    def __init__(self) -> None:
        self.features = nn.Sequential(stage(1, 32), stage(32, 64), nn.Flatten())
        self.hidden = nn.Linear(64 * (SIDE // 4) ** 2, 128)
        self.classes = nn.Linear(128, CLASSES)

    def forward(self, images: bz.Array) -> bz.Array:
        scores: bz.Array = self.classes(nn.relu(self.hidden(self.features(images / 255))))
        return scores


def accuracy(model: nn.Module, dataset: bz.data.TensorDataset) -> float:
    model.eval()
    correct = 0
    with bz.no_grad():
        for images, labels in bz.data.DataLoader(dataset, batch_size=250, split=False):
            correct += int((model(images).argmax(axis=1) == labels).sum())
    model.train()
    return correct / len(dataset)


def train(options: argparse.Namespace) -> list[float]:
    """Gives the loss of each step."""
    training, test = (read_split(options.data, split, options.limit) for split in ("train", "t10k"))
    batches = bz.data.DataLoader(training, batch_size=128, shuffle=True)
    model = Network()
    optimizer = bz.optim.AdamW(model.parameters())
    schedule = bz.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, options.epochs * len(batches))
    is_first = bz.distributed.rank() == 0
    losses = []
    for epoch in range(1, options.epochs + 1):
        progress = tqdm(batches, f"epoch {epoch}", disable=None if is_first else True)
        for images, labels in progress:
            loss = nn.cross_entropy(model(images), labels)
            optimizer.step(loss)
            schedule.step()
            losses.append(float(loss))
            progress.set_postfix(loss=f"{losses[-1]:.3f}", refresh=False)
        if is_first:
            print(f"epoch {epoch}: test accuracy {accuracy(model, test):.2%}", flush=True)
    return losses


def plot(losses: list[float], path: Path) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot(losses, linewidth=0.7)
    axes.set(title="Fashion-MNIST", xlabel="step", ylabel="training loss", ylim=(0, None))
    figure.savefig(path)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not positive")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DEBIAN_FOLDER, help="default: %(default)s")
    parser.add_argument("--epochs", type=positive, default=2, help="default: %(default)s")
    parser.add_argument("--limit", type=positive, help="use only this many images of each split")
    parser.add_argument("--amp", action="store_true", help="compute in float16")
    parser.add_argument("--cuda", action="store_true", help="compute on a GPU")
    parser.add_argument("--plot", type=Path, default="fashion-mnist-loss.png", metavar="PNG")
    options = parser.parse_args()
    if not options.plot.parent.is_dir():
        parser.error(f"--plot: there is no folder {options.plot.parent}")
    bz.seed(0)
    with bz.flag_scope(amp_level=5 if options.amp else 0, use_cuda=options.cuda):
        losses = train(options)
    if bz.distributed.rank() == 0:
        plot(losses, options.plot)
        print(f"wrote {options.plot}")


if __name__ == "__main__":
    main()
