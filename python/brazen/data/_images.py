"""Image files, through Pillow."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from brazen.data._datasets import Dataset

if TYPE_CHECKING:
    from PIL.Image import Image

_EXTENSIONS = (
    *(".avif", ".bmp", ".gif", ".jfif", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".ppm"),
    *(".tif", ".tiff", ".webp"),
)


def pillow() -> Any:
    """Its Image module."""
    try:
        from PIL import Image
    except ImportError as error:
        raise ImportError("images need Pillow: pip install 'brazen[data]'") from error
    return Image


def _as_rgb(image: Image) -> Image:
    if image.mode.startswith("I") or image.mode == "F":  # Pillow would clip these at 255.
        values = np.asarray(image)
        if image.mode == "F" or values.min() < 0 or values.max() > 0xFFFF:
            raise ValueError("pixels of 32 bits have no known range; give ImageFolder a loader")
        image = pillow().fromarray(np.rint(values / 257).astype(np.uint8))
    if image.has_transparency_data:
        white = pillow().new("RGBA", image.size, "white")
        image = pillow().alpha_composite(white, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def load_image(path: str | os.PathLike[str]) -> Image:
    """A Pillow image as a viewer shows it: upright, in 8-bit RGB, and white where transparent."""
    reader = pillow()
    from PIL import ImageOps

    with open(path, "rb") as file:
        try:
            image = reader.open(file)
            ImageOps.exif_transpose(image, in_place=True)  # which also reads the pixels
            return _as_rgb(image)
        except reader.UnidentifiedImageError:
            raise OSError(f"{os.fspath(path)} is not an image that Pillow can read") from None
        except (OSError, ValueError, SyntaxError, reader.DecompressionBombError) as error:
            raise OSError(f"cannot read the image {os.fspath(path)}: {error}") from error


def _visible(folder: str) -> list[os.DirEntry[str]]:
    """Without hidden entries, or the folder of them that macOS puts in a zip archive."""
    with os.scandir(folder) as entries:
        kept = [e for e in entries if not e.name.startswith(".") and e.name != "__MACOSX"]
    return sorted(kept, key=lambda entry: entry.name)


def _images_under(folder: str, above: tuple[str, ...] = ()) -> Iterator[str]:
    real = os.path.realpath(folder)
    if real in above:  # a link back up
        return
    entries = _visible(folder)
    yield from (e.path for e in entries if e.name.lower().endswith(_EXTENSIONS) and not e.is_dir())
    for entry in entries:
        if entry.is_dir():
            yield from _images_under(entry.path, (*above, real))


class ImageFolder(Dataset):
    """Pairs of an image and its class, from root/class/**/image. Classes go by sorted name."""

    def __init__(
        self,
        root: str | os.PathLike[str],
        transform: Callable[[Any], Any] | None = None,
        target_transform: Callable[[int], Any] | None = None,
        loader: Callable[[str], Any] = load_image,
    ) -> None:
        self.root = os.path.expanduser(root)
        self.transform = transform
        self.target_transform = target_transform
        self.loader = loader
        self.classes = [entry.name for entry in _visible(self.root) if entry.is_dir()]
        if not self.classes:
            raise FileNotFoundError(f"ImageFolder: {self.root} needs a folder for each class")
        self.class_to_idx = {name: label for label, name in enumerate(self.classes)}
        self.samples: list[tuple[str, int]] = []
        for name, label in self.class_to_idx.items():
            folder = os.path.join(self.root, name)
            paths = list(_images_under(folder, (os.path.realpath(self.root),)))
            if not paths:
                endings = " ".join(_EXTENSIONS)
                raise FileNotFoundError(f"ImageFolder: {folder} has no image: {endings}")
            self.samples += [(path, label) for path in paths]
        self.targets = [label for _, label in self.samples]

    def _count(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        path, label = self.samples[index]
        try:
            image = self.loader(path)
            if self.transform is not None:
                image = self.transform(image)
        except Exception as error:
            if path not in str(error):
                error.add_note(f"in the image {path}")
            raise
        return image, label if self.target_transform is None else self.target_transform(label)
