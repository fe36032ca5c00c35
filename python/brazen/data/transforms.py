"""Transforms of images, with torchvision's names and values.

Those before ToTensor take a Pillow image, or a NumPy array of bytes as (height, width, channels).
A size is (height, width). The random ones follow the loader's seed, or else brazen.seed.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from brazen._core import Array
from brazen._numpy import asarray
from brazen.data._images import pillow
from brazen.data._seeding import transform_generator

if TYPE_CHECKING:
    from PIL.Image import Image

__all__ = [
    "CenterCrop",
    "Compose",
    "Normalize",
    "RandomCrop",
    "RandomHorizontalFlip",
    "RandomResizedCrop",
    "Resize",
    "ToTensor",
]

_Size = int | Sequence[int]
# By Pillow's numbers.
_FILTERS = ("nearest", "lanczos", "bilinear", "bicubic", "box", "hamming")
_PADDING_MODES = ("constant", "edge", "reflect", "symmetric")


def _integers(owner: object, name: str, value: Any, counts: tuple[int, ...], least: int) -> Any:
    values = list(value) if isinstance(value, Sequence) else [value]
    if len(values) not in counts or not all(hasattr(v, "__index__") and v >= least for v in values):
        how_many = " or ".join(map(str, counts))
        raise ValueError(
            f"{type(owner).__name__}: {name} must be {how_many} integers from {least}, got {value}"
        )
    return tuple(map(operator.index, values))


def _pair(owner: object, size: _Size) -> tuple[int, int]:
    values = _integers(owner, "size", size, (1, 2), 1)
    return values[0], values[-1]


def _filter(owner: object, interpolation: Any) -> int:
    """From a name, or from Pillow's or torchvision's constant."""
    value = getattr(interpolation, "value", interpolation)
    if value not in (*_FILTERS, *range(len(_FILTERS))):
        raise ValueError(
            f"{type(owner).__name__}: interpolation cannot be {value!r}; use one of {_FILTERS}"
        )
    return _FILTERS.index(value) if isinstance(value, str) else int(value)


def _image(owner: object, image: Any) -> Image:
    if isinstance(image, np.ndarray) and image.dtype == np.uint8:
        image = pillow().fromarray(image[..., 0] if image.shape[2:] == (1,) else image)
    if not isinstance(image, pillow().Image):
        raise TypeError(
            f"{type(owner).__name__}: needs a Pillow image or a NumPy array of uint8, got "
            f"{type(image).__name__}; put it before ToTensor"
        )
    return image  # type: ignore[no-any-return]


def _crop(image: Image, top: int, left: int, height: int, width: int) -> Image:
    """Black where it reaches past the edge."""
    return image.crop((left, top, left + width, top + height))


@dataclass
class Compose:
    """Apply each of the transforms in turn."""

    transforms: Sequence[Callable[[Any], Any]]

    def __call__(self, image: Any) -> Any:
        for transform in self.transforms:
            image = transform(image)
        return image


class Resize:
    """To a size, or for one integer so that the shorter side has it and the longer is at most
    max_size."""

    def __init__(
        self, size: _Size, interpolation: Any = "bilinear", max_size: int | None = None
    ) -> None:
        self.size = _integers(self, "size", size, (1, 2), 1)
        self.interpolation = _filter(self, interpolation)
        self.max_size = max_size
        if max_size is not None and (len(self.size) == 2 or max_size <= self.size[0]):
            raise ValueError(f"Resize: max_size {max_size} needs one smaller size, got {size}")

    def __call__(self, image: Any) -> Image:
        picture = _image(self, image)
        if len(self.size) == 2:
            return picture.resize(self.size[::-1], self.interpolation)
        short, long = self.size[0], self.size[0] * max(picture.size) // min(picture.size)
        if self.max_size is not None and long > self.max_size:
            short, long = max(self.max_size * short // long, 1), self.max_size
        size = (short, long) if picture.width <= picture.height else (long, short)
        return picture.resize(size, self.interpolation)


class CenterCrop:
    """The middle of an image, which is padded with black if it is too small."""

    def __init__(self, size: _Size) -> None:
        self.size = _pair(self, size)

    def __call__(self, image: Any) -> Image:
        picture = _image(self, image)
        spare = picture.height - self.size[0], picture.width - self.size[1]
        top, left = (round(each / 2) if each >= 0 else -(-each // 2) for each in spare)
        return _crop(picture, top, left, *self.size)


class RandomCrop:
    """A crop at a random place, after padding on all sides, by (x, y) or by (left, top, right,
    bottom). With pad_if_needed, an image that is still too small is padded more."""

    def __init__(
        self,
        size: _Size,
        padding: _Size | None = None,
        pad_if_needed: bool = False,
        fill: int | tuple[int, ...] = 0,
        padding_mode: str = "constant",
    ) -> None:
        self.size = _pair(self, size)
        sides = _integers(self, "padding", padding or 0, (1, 2, 4), 0)
        self.padding = sides * (4 // len(sides))
        self.pad_if_needed = pad_if_needed
        self.fill = fill
        self.padding_mode = padding_mode
        if padding_mode not in _PADDING_MODES:
            raise ValueError(
                f"RandomCrop: padding_mode cannot be {padding_mode!r}; use one of {_PADDING_MODES}"
            )

    def __call__(self, image: Any) -> Image:
        picture = self._padded(_image(self, image), *self.padding)
        height, width = self.size
        more_x, more_y = max(width - picture.width, 0), max(height - picture.height, 0)
        if (more_x or more_y) and not self.pad_if_needed:
            raise ValueError(
                f"RandomCrop: {self.size} does not fit an image of {picture.size[::-1]}; resize "
                "it first, or pass pad_if_needed=True"
            )
        picture = self._padded(picture, more_x, more_y, more_x, more_y)
        draw = transform_generator().randint
        top, left = draw(0, picture.height - height), draw(0, picture.width - width)
        return _crop(picture, top, left, height, width)

    def _padded(self, image: Image, left: int, top: int, right: int, bottom: int) -> Image:
        if not (left or top or right or bottom):
            return image
        # A crop past the edges keeps the mode and the palette.
        padded = _crop(image, -top, -left, top + image.height + bottom, left + image.width + right)
        if self.padding_mode == "constant":
            bands = len(image.getbands())
            is_spread = bands > 1 and not isinstance(self.fill, Sequence)
            fill: Any = (self.fill,) * bands if is_spread else self.fill
            padded.paste(fill, (0, 0, *padded.size))
            padded.paste(image, (left, top))
            return padded
        values = np.asarray(image)
        widths = [(top, bottom), (left, right), (0, 0)][: values.ndim]
        extended = np.pad(values, widths, self.padding_mode)  # type: ignore[call-overload]
        padded.frombytes(np.packbits(extended, 1) if image.mode == "1" else extended.tobytes())
        return padded


class RandomResizedCrop:
    """A crop with a random share of the area and a random ratio of width to height, resized."""

    def __init__(
        self,
        size: _Size,
        scale: Sequence[float] = (0.08, 1.0),
        ratio: Sequence[float] = (3 / 4, 4 / 3),
        interpolation: Any = "bilinear",
    ) -> None:
        self.size = _pair(self, size)
        self.scale = scale
        self.ratio = ratio
        self.interpolation = _filter(self, interpolation)
        if (
            len(scale) != 2
            or len(ratio) != 2
            or not (0 <= scale[0] <= scale[1] and 0 < ratio[0] <= ratio[1])
        ):
            raise ValueError(
                f"RandomResizedCrop: scale and ratio must be positive ranges, got {scale}, {ratio}"
            )

    def __call__(self, image: Any) -> Image:
        picture = _image(self, image)
        part = _crop(picture, *self._choose(picture.height, picture.width))
        return part.resize(self.size[::-1], self.interpolation)

    def _choose(self, rows: int, columns: int) -> tuple[int, int, int, int]:
        generator = transform_generator()
        for _ in range(10):
            area = rows * columns * generator.uniform(*self.scale)
            ratio = math.exp(generator.uniform(*map(math.log, self.ratio)))
            height, width = round(math.sqrt(area / ratio)), round(math.sqrt(area * ratio))
            if 0 < height <= rows and 0 < width <= columns:
                top = generator.randint(0, rows - height)
                return top, generator.randint(0, columns - width), height, width
        # None fits, so take the largest in the middle that has an allowed ratio.
        height = min(rows, max(round(columns / self.ratio[0]), 1))
        width = min(columns, max(round(rows * self.ratio[1]), 1))
        return (rows - height) // 2, (columns - width) // 2, height, width


class RandomHorizontalFlip:
    """Mirror an image with probability p."""

    def __init__(self, p: float = 0.5) -> None:
        if not 0 <= p <= 1:
            raise ValueError(f"RandomHorizontalFlip: p must be from 0 to 1, got {p}")
        self.p = p

    def __call__(self, image: Any) -> Image:
        picture = _image(self, image)
        if transform_generator().random() < self.p:
            return picture.transpose(pillow().Transpose.FLIP_LEFT_RIGHT)
        return picture


class ToTensor:
    """To a float32 array of (channels, height, width). Pixels of 8 or 16 bits go from 0 to 1."""

    def __call__(self, image: Any) -> Array:
        values = np.asarray(image)
        if values.ndim not in (2, 3) or values.dtype.kind not in "biuf":
            raise TypeError(
                "ToTensor: needs an image, or an array of (height, width) or (height, width, "
                f"channels), got {type(image).__name__} of shape {values.shape}"
            )
        # NumPy moves the axes as brazen copies the bytes in.
        planes = asarray(np.atleast_3d(values).transpose(2, 0, 1), values.dtype).astype("float32")
        is_scaled = values.dtype.kind == "u" and values.itemsize <= 2
        return planes / np.iinfo(values.dtype).max if is_scaled else planes


class Normalize:
    """(x - mean) / std for each channel of a float array of (..., channels, height, width)."""

    def __init__(self, mean: Any, std: Any) -> None:
        self.mean, self.std = (np.array(each, np.float64).reshape(-1, 1, 1) for each in (mean, std))
        if not self.std.all():
            raise ValueError(f"Normalize: std cannot be 0, got {std}")

    def __call__(self, image: Any) -> Array:
        is_array = isinstance(image, Array) or hasattr(image, "__array__")
        if not is_array or (x := asarray(image)).dtype.kind != "f" or x.ndim < 3:
            raise TypeError(
                "Normalize: needs a float array of (..., channels, height, width); "
                "put it after ToTensor"
            )
        if not {len(self.mean), len(self.std)} <= {1, x.shape[-3]}:
            raise ValueError(
                f"Normalize: {len(self.mean)} means and {len(self.std)} deviations do not fit the "
                f"channels of an image of shape {x.shape}"
            )
        return (x - asarray(self.mean, x.dtype)) / asarray(self.std, x.dtype)
