"""Reading a photograph as a viewer would show it, and drawing labelled pictures side by side."""

import io
import warnings
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageDraw, ImageFont, ImageOps, UnidentifiedImageError

Image.MAX_IMAGE_PIXELS = 250_000_000  # Pillow's own limit refuses a 200-megapixel phone's photos.

SMALLEST_PANEL = 320  # wide enough for a label
LABEL_HEIGHT = 36
MARGIN = 12


class PictureError(Exception):
    """A file cannot be read or written. The message is one line, for the user."""


def to_eight_bits(image: Image.Image) -> Image.Image:
    """Scales deep greyscale, which Pillow's own conversion would clip."""
    if not image.mode.startswith(("I", "F")):
        return image
    levels = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
    brightest = max(1.0, float(levels.max()))
    # Integer modes also hold 10, 12 and 14-bit data.
    white = brightest if image.mode == "F" else 2 ** max(8, int(brightest).bit_length()) - 1
    return Image.fromarray(np.round(np.maximum(levels, 0) * (255 / white)).astype(np.uint8))


def to_srgb(image: Image.Image) -> Image.Image:
    """Follows an embedded colour profile, and shows anything transparent against white."""
    if profile := image.info.get("icc_profile"):
        mode = "RGBA" if image.has_transparency_data else "RGB"
        with suppress(ImageCms.PyCMSError):  # Viewers too ignore a profile that does not fit.
            source, target = io.BytesIO(profile), ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, source, target, outputMode=mode) or image
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image.convert("RGB")


def read_photograph(path: Path) -> Image.Image:
    """The upright picture in 8-bit sRGB."""
    try:
        # Pillow warns about damaged metadata, which the pixels do not depend on.
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            ImageOps.exif_transpose(image, in_place=True)
            return to_srgb(to_eight_bits(image))
    except UnidentifiedImageError:
        reason = "it is damaged, or not in a format that Pillow reads, such as JPEG, PNG or TIFF"
    except Image.DecompressionBombError as error:
        reason = str(error)
    except (OSError, RuntimeError, SyntaxError, ValueError) as error:  # Decoders differ.
        reason = system_message(error) or f"it is damaged or incomplete: {error}"
    raise PictureError(f"cannot read {path}: {reason}")


def write_side_by_side(panels: Mapping[str, Image.Image], path: Path) -> None:
    """Writes pictures of one size in a row, each under its label."""
    width, height = next(iter(panels.values())).size
    zoom = max(1, SMALLEST_PANEL // max(width, height))
    size = (width * zoom, height * zoom)
    pitch = max(size[0], SMALLEST_PANEL) + MARGIN
    sheet = Image.new(
        "RGB", (MARGIN + pitch * len(panels), LABEL_HEIGHT + size[1] + MARGIN), "white"
    )
    font = ImageFont.load_default(size=18)
    for position, (label, panel) in enumerate(panels.items()):
        left = MARGIN + pitch * position
        ImageDraw.Draw(sheet).text((left, 8), label, fill="black", font=font)
        sheet.paste(panel.resize(size, Image.Resampling.NEAREST), (left, LABEL_HEIGHT))
    try:
        sheet.save(path)
    except (OSError, ValueError) as error:
        raise PictureError(f"cannot write {path}: {system_message(error) or error}") from None


def system_message(error: Exception) -> str | None:
    """What the operating system said, if the error came from it."""
    return error.strerror if isinstance(error, OSError) else None
