"""Image folders, and transforms against torchvision's."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest
import torchvision
from PIL import Image

import brazen as bz
from brazen.data import DataLoader, ImageFolder, load_image, transforms

theirs = torchvision.transforms


def picture(height: int, width: int, mode: str = "RGB") -> Image.Image:
    pixels = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    return Image.fromarray(pixels).convert(mode)


def pixels(image: Image.Image) -> tuple:
    return image.mode, image.size, image.tobytes(), image.getpalette()


@pytest.mark.parametrize(
    "make",
    [
        lambda t: t.Resize(10),
        lambda t: t.Resize(23, theirs.InterpolationMode.BICUBIC),
        lambda t: t.Resize([10], Image.Resampling.NEAREST, max_size=13),
        lambda t: t.Resize((7, 30)),
        lambda t: t.CenterCrop(8),
        lambda t: t.CenterCrop((20, 5)),
        lambda t: t.RandomHorizontalFlip(1),
        lambda t: t.RandomHorizontalFlip(0),
        lambda t: t.RandomResizedCrop(6, scale=(9, 9)),  # Nothing fits, so nothing is random.
    ],
)
def test_geometry_matches_torchvision(make) -> None:
    for size, mode in product([(17, 29), (31, 15), (13, 13), (11, 10)], ["RGB", "L", "RGBA"]):
        image = picture(*size, mode)
        assert pixels(make(transforms)(image)) == pixels(make(theirs)(image)), (size, mode)


@pytest.mark.parametrize("padding_mode", ["constant", "edge", "reflect", "symmetric"])
def test_padding_matches_torchvision(padding_mode: str) -> None:
    paddings = {2: (9, 10), (1, 3): (11, 8), (0, 1, 2, 3): (9, 8)}
    for (padding, size), mode in product(paddings.items(), ["RGB", "L", "P"]):
        image = picture(5, 6, mode)
        ours, expected = (
            t.RandomCrop(size, padding, fill=9, padding_mode=padding_mode)(image)
            for t in (transforms, theirs)
        )
        assert pixels(ours) == pixels(expected), (padding, mode)


@pytest.mark.any_device
@pytest.mark.parametrize("mode", ["RGB", "L", "RGBA", "P", "CMYK", "1", "F"])
def test_values_match_torchvision(mode: str) -> None:
    image = picture(9, 12, mode)
    mean, std = ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]) if mode == "RGB" else ([0.5], [0.3])
    ours, expected = (
        t.Compose([t.ToTensor(), t.Normalize(mean, std)])(image) for t in (transforms, theirs)
    )
    np.testing.assert_array_equal(ours.numpy(), expected.numpy(), strict=True)


def test_random_transforms_cover_their_range_and_follow_the_seed() -> None:
    image = np.arange(12, dtype=np.uint8).reshape(3, 4)

    def corners(transform):
        return [transform(image).getpixel((0, 0)) for _ in range(60)]

    bz.seed(0)
    crops = corners(transforms.RandomCrop(2))
    assert set(crops) == {0, 1, 2, 4, 5, 6}
    assert 15 < corners(transforms.RandomHorizontalFlip()).count(3) < 45
    assert set(corners(transforms.RandomCrop(4, pad_if_needed=True, fill=99))) == {0, 99}
    quarter = transforms.RandomResizedCrop(2, (1 / 3, 1 / 3), (1, 1))
    assert set(corners(quarter)) == set(crops)
    bz.seed(0)
    assert corners(transforms.RandomCrop(2)) == crops


@pytest.mark.parametrize(
    ("mode", "colour", "name", "options", "expected"),
    [
        ("L", 77, "x.png", {}, (77, 77, 77)),
        ("1", 1, "x.bmp", {}, (255, 255, 255)),
        ("P", (10, 20, 30), "x.gif", {}, (10, 20, 30)),
        ("P", (10, 20, 30), "x.png", {"transparency": 0}, (255, 255, 255)),
        ("RGBA", (0, 255, 0, 51), "x.png", {}, (204, 255, 204)),
        ("LA", (0, 255), "x.png", {}, (0, 0, 0)),
        ("CMYK", (255, 0, 0, 0), "x.jpg", {}, (0, 255, 255)),
        ("I;16", 100 * 257, "x.png", {}, (100, 100, 100)),
        ("I;16B", 100 * 257, "x.tiff", {}, (100, 100, 100)),
        ("I;16", 100 * 257, "x.pgm", {}, (100, 100, 100)),
    ],
)
def test_any_image_loads_as_it_looks(tmp_path, mode, colour, name, options, expected) -> None:
    Image.new(mode, (3, 2), colour).save(tmp_path / name, **options)
    assert np.asarray(load_image(tmp_path / name)).tolist() == [[list(expected)] * 3] * 2


@pytest.mark.parametrize("name", ["x.jpg", "x.png", "x.tiff", "x.webp"])
def test_a_photograph_is_turned_upright(tmp_path: Path, name: str) -> None:
    exif, image = Image.Exif(), Image.new("RGB", (32, 16))
    image.paste("white", (0, 0, 16, 16))
    exif[0x0112] = 6  # The left side is the top.
    image.save(tmp_path / name, exif=exif)
    upright = np.asarray(load_image(tmp_path / name))
    assert upright.shape == (32, 16, 3) and upright[2, 8, 0] > 250 and upright[-2, 8, 0] < 5


def test_a_folder(tmp_path: Path) -> None:
    names = ["cat/b.PNG", "cat/more/a.jpg", "dög/a.bmp"]
    for name in [*names, ".cache/a.png", "cat/.thumbs/a.png", "cat/._b.png", "__MACOSX/cat/a.png"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        picture(8, 9).save(tmp_path / name)
    (tmp_path / "cat/notes.txt").touch()
    (tmp_path / "cat/up").symlink_to("..")
    folder = ImageFolder(
        tmp_path, transforms.Compose([transforms.CenterCrop(4), transforms.ToTensor()])
    )
    assert folder.classes == ["cat", "dög"]
    assert [path for path, _ in folder.samples] == [str(tmp_path / name) for name in names]
    ((images, labels),) = DataLoader(folder, 3)
    assert (images.shape, labels.tolist()) == ((3, 3, 4, 4), [0, 0, 1])

    bad = tmp_path / names[0]
    with pytest.raises(ValueError, match=rf"(?s)does not fit.*{bad}"):
        ImageFolder(tmp_path, transforms.RandomCrop(20))[0]
    for contents in (bad.read_bytes()[:-60], b"<html>", b""):
        bad.write_bytes(contents)
        with pytest.raises(OSError, match=str(bad)):
            folder[0]
    (tmp_path / "empty").mkdir()
    with pytest.raises(FileNotFoundError, match="empty has no image"):
        ImageFolder(tmp_path)
    with pytest.raises(FileNotFoundError, match="a folder for each class"):
        ImageFolder(tmp_path / "dög")


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (lambda: transforms.Resize(0), ValueError, "size must be"),
        (lambda: transforms.CenterCrop((1, 2, 3)), ValueError, "size must be"),
        (lambda: transforms.Resize(4, "cubic"), ValueError, "interpolation cannot be"),
        (lambda: transforms.Resize(4)(bz.ones((3, 5, 5))), TypeError, "before ToTensor"),
        (lambda: transforms.Normalize(0, 1)(picture(4, 4)), TypeError, "after ToTensor"),
        (lambda: transforms.Normalize([0] * 3, 1)(bz.ones((1, 4, 4))), ValueError, "3 means"),
        (lambda: transforms.Normalize(0, [1, 0]), ValueError, "std cannot be 0"),
    ],
)
def test_bad_transforms(action, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        action()
