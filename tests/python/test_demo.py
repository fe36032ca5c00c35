"""The demo, run as a user runs it, on photographs as people have them."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

DEMO = Path(__file__).resolve().parents[2] / "examples/quantize_photo.py"
DARK, LIGHT = (51, 51, 51), (204, 204, 204)


def run_demo(folder: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, str(DEMO), *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def demo_on(image: Image.Image, path: Path, **options: object) -> tuple[str, Image.Image]:
    """What the demo prints for this image, and the "after" half of its picture."""
    image.save(path, format=None, **options)
    result = run_demo(path.parent, path.name)
    assert (result.returncode, result.stderr) == (0, "")
    with Image.open(path.with_suffix(".before-after.png")) as sheet:
        return result.stdout, sheet.crop((sheet.width // 2, 0, *sheet.size))


def colours_in(picture: Image.Image) -> set[object]:
    """The colours that cover more than the edges of a label's letters do."""
    return {colour for count, colour in picture.getcolors(1 << 24) or [] if count > 1000}


def two_greys() -> Image.Image:
    image = Image.new("RGB", (40, 30), DARK)
    image.paste(LIGHT, (0, 0, 20, 30))
    return image


def noise() -> Image.Image:
    return Image.fromarray(np.random.default_rng(0).integers(256, size=(61, 67, 3), dtype=np.uint8))


def test_the_sample_gives_numpys_picture(tmp_path: Path) -> None:
    result = run_demo(tmp_path, "--output", "sheet.png")
    assert result.returncode == 0, result.stderr
    differing = re.search(r"pixels that differ +([\d,]+)", result.stdout)
    assert differing and int(differing[1].replace(",", "")) < 512 * 512 / 100
    with Image.open(tmp_path / "sheet.png") as sheet:
        after = sheet.crop((sheet.width // 2, 0, *sheet.size))
    assert len(colours_in(after) - {(255, 255, 255)}) == 16


@pytest.mark.parametrize("mode", ["L", "P", "RGBA", "CMYK"])
def test_few_colours_come_back_exactly_in_any_mode(tmp_path: Path, mode: str) -> None:
    _, after = demo_on(two_greys().convert(mode), tmp_path / "photo.tiff")
    assert {DARK, LIGHT} <= colours_in(after)


@pytest.mark.parametrize("bits", [12, 16])
def test_deep_greys_are_scaled_and_not_clipped(tmp_path: Path, bits: int) -> None:
    deep = np.round(np.asarray(two_greys().convert("L")) * ((2**bits - 1) / 255)).astype(np.uint16)
    _, after = demo_on(Image.fromarray(deep), tmp_path / "photo.png")
    assert {DARK, LIGHT} <= colours_in(after)


def test_transparent_pixels_are_white(tmp_path: Path) -> None:
    _, after = demo_on(two_greys(), tmp_path / "photo.png", transparency=DARK)
    assert colours_in(after) == {LIGHT, (255, 255, 255)}


def test_exif_rotation_is_followed(tmp_path: Path) -> None:
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    printed, _ = demo_on(two_greys(), tmp_path / "photo.jpg", exif=exif)
    assert "photo.jpg: 30 x 40" in printed


def test_a_single_pixel(tmp_path: Path) -> None:
    _, after = demo_on(Image.new("RGB", (1, 1), DARK), tmp_path / "photo.png")
    assert DARK in colours_in(after)


def test_a_large_photograph_is_scaled_down(tmp_path: Path) -> None:
    printed, _ = demo_on(noise().resize((12_800, 50)), tmp_path / "photo.jpg")
    assert "1280 x 5, scaled from 12800 x 50" in printed
    printed, _ = demo_on(noise().resize((5000, 1)), tmp_path / "line.png")
    assert "1280 x 1, scaled from 5000 x 1" in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.jpg"], "cannot read missing.jpg: No such file"),
        (["truncated.jpg"], "cannot read truncated.jpg: it is damaged or incomplete"),
        (["notes.jpg"], "cannot read notes.jpg: it is damaged, or not in a format"),
        (["photo.jpg", "--output", "./photo.jpg"], "photo.jpg is the input"),
        (["photo.jpg", "--output", "missing/sheet.png"], "cannot write missing/sheet.png"),
    ],
)
def test_a_bad_file_gives_one_line(tmp_path: Path, arguments: list[str], message: str) -> None:
    photo = tmp_path / "photo.jpg"
    noise().save(photo)
    content = photo.read_bytes()
    (tmp_path / "truncated.jpg").write_bytes(content[: len(content) // 2])
    (tmp_path / "notes.jpg").write_text("not a photograph")
    result = run_demo(tmp_path, *arguments)
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1 and message in result.stderr
    assert photo.read_bytes() == content
