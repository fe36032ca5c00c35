"""Says what photographs show, with a ResNet-18 that was trained on ImageNet.

examples:
  python examples/resnet.py
  python examples/resnet.py holiday/*.jpg --top 1
  python examples/resnet.py photo.jpg --model my-resnet18/
"""

import argparse
import json
import sys
from collections.abc import Sequence
from importlib.metadata import PackageNotFoundError, distribution
from importlib.resources import files
from pathlib import Path
from typing import Any

from hub import find_model
from pictures import PictureError, read_photograph
from resnet_model import ResNet18
from tqdm import tqdm

import brazen as bz
from brazen.data import transforms

MODEL = "timm/resnet18.a1_in1k"
IMAGENET_CLASSES = 1000


def read_config(folder: Path) -> dict[str, Any]:
    path = folder / "config.json"
    try:
        config: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise ValueError(f"{path} is not JSON: {error}") from None
    if not isinstance(config, dict) or config.get("architecture") != "resnet18":
        raise ValueError(f"{path} does not describe timm's resnet18")
    return config


class Classifier:
    """A model as timm saves it, and the preparation of images that it was trained with."""

    def __init__(self, folder: Path) -> None:
        self.config = read_config(folder)
        self.model = ResNet18(self.config["num_classes"])
        self.model.load_state_dict(bz.load(folder / "model.safetensors"))
        self.model.eval()
        settings = self.config["pretrained_cfg"]
        side = settings["input_size"][-1]
        self.prepare = transforms.Compose(
            [
                transforms.Resize(int(side / settings["crop_pct"]), settings["interpolation"]),
                transforms.CenterCrop(side),
                transforms.ToTensor(),
                transforms.Normalize(settings["mean"], settings["std"]),
            ]
        )

    def logits(self, photograph: Path) -> bz.Array:
        with bz.no_grad():
            logits: bz.Array = self.model(self.prepare(read_photograph(photograph))[None])[0]
        return logits

    def class_names(self) -> Sequence[str]:
        count = self.config["num_classes"]
        names = self.config.get("label_names") or (count == IMAGENET_CLASSES and imagenet_names())
        return names or [f"class {number}" for number in range(count)]


def imagenet_names() -> list[str]:
    """From timm's files. Importing it would need PyTorch."""
    try:
        folder = Path(str(distribution("timm").locate_file("timm/data/_info")))
    except PackageNotFoundError:
        print("for the classes' names: pip install --no-deps timm", file=sys.stderr)
        return []
    lines = (folder / "imagenet_synset_to_lemma.txt").read_text(encoding="utf-8").splitlines()
    names = dict(line.split("\t") for line in lines)
    return [names[synset] for synset in (folder / "imagenet_synsets.txt").read_text().split()]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("images", nargs="*", type=Path, help="default: a sample from scikit-image")
    add("--model", default=MODEL, help="a name on Hugging Face, or a folder (default: %(default)s)")
    add("--top", type=int, default=5, help="the classes to show for each (default: %(default)s)")
    add("--device", choices=["cpu", "cuda"], default="cpu")
    options = parser.parse_args()
    if options.top < 1:
        parser.error("--top must be positive")
    return options


def run(options: argparse.Namespace) -> None:
    bz.flags.use_cuda = options.device == "cuda"
    classifier = Classifier(find_model(options.model))
    names = classifier.class_names()
    images = options.images or [Path(str(files("skimage") / "data" / "chelsea.png"))]
    for image in tqdm(images, unit="image", leave=False, disable=None):
        chances = bz.softmax(classifier.logits(image))
        best, classes = bz.topk(chances, min(options.top, len(names)))
        tqdm.write(str(image))
        for chance, number in zip(best.tolist(), classes.tolist(), strict=True):
            tqdm.write(f"  {chance:6.1%}  {names[number]}")


if __name__ == "__main__":
    try:
        run(parse_arguments())
    except (OSError, ValueError, PictureError, bz.DeviceError) as error:
        sys.exit(f"resnet.py: {error}")
