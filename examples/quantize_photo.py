"""Reduces a photograph to 16 colours by k-means, running the same code on brazen and on NumPy."""

import argparse
import sys
import time
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from types import ModuleType
from typing import TypeAlias

import numpy as np
from kmeans import quantize
from numpy.typing import NDArray
from pictures import PictureError, read_photograph, write_side_by_side
from PIL import Image

import brazen as bz

COLOURS = 16
ITERATIONS = 20
LONGEST_SIDE = 1280  # Each of NumPy's larger temporaries takes 192 bytes a pixel.

Pixels: TypeAlias = NDArray[np.uint8]


@dataclass(frozen=True)
class Run:
    result: Pixels
    milliseconds: float
    kernels_launched: int
    kernels_interpreted: int


def timed_run(xp: ModuleType, image: Pixels, start: Pixels) -> Run:
    """From NumPy arrays to a NumPy array, so brazen is timed on its copies too."""
    before, started = bz.stats(), time.perf_counter()
    result = np.asarray(quantize(xp, xp.asarray(image), xp.asarray(start), ITERATIONS))
    milliseconds = (time.perf_counter() - started) * 1e3
    counts = [bz.stats()[key] - before[key] for key in ("kernels_launched", "kernels_interpreted")]
    return Run(result, milliseconds, *counts)


def fastest_run(xp: ModuleType, image: Pixels, start: Pixels) -> Run:
    return min((timed_run(xp, image, start) for _ in range(2)), key=lambda run: run.milliseconds)


def distinct_colours(image: Pixels) -> Pixels:
    pixels = image.reshape(-1, 3)
    _, positions = np.unique(pixels @ np.array([1 << 16, 1 << 8, 1]), return_index=True)
    return pixels[positions]


def labelled(label: str, image: Pixels) -> tuple[str, Image.Image]:
    count = len(distinct_colours(image))
    return f"{label}: {count:,} colour{'' if count == 1 else 's'}", Image.fromarray(image)


def compare(image: Pixels) -> Pixels:
    """Prints how the two libraries did, and gives brazen's result."""
    start = np.random.default_rng(0).permutation(distinct_colours(image))[:COLOURS]
    first = timed_run(bz, image, start)
    bz.sync_all()  # waits for the compiler
    warm = fastest_run(bz, image, start)
    reference = fastest_run(np, image, start)
    differences = np.abs(warm.result.astype(np.int16) - reference.result).max(axis=2)
    print(
        f"NumPy              {reference.milliseconds:8.1f} ms\n"
        f"brazen, first run  {first.milliseconds:8.1f} ms  "
        f"{first.kernels_interpreted} kernels interpreted, any others compiled\n"
        f"brazen, warm       {warm.milliseconds:8.1f} ms  "
        f"{reference.milliseconds / warm.milliseconds:.1f} times NumPy's speed\n"
        f"kernel launches    {warm.kernels_launched:8}     for {ITERATIONS} iterations\n"
        f"pixels that differ {np.count_nonzero(differences):8,}     of {differences.size:,}, "
        f"by at most {differences.max()} of 255 levels"
    )
    return warm.result


def demonstrate(source: Path, output: Path) -> None:
    photograph = read_photograph(source)
    if output.exists() and output.samefile(source):
        raise PictureError(f"{output} is the input: choose another --output")
    width, height = photograph.size
    scale = min(1, LONGEST_SIDE / max(width, height))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    photograph = photograph.resize(size, reducing_gap=2)
    scaled = "" if photograph.size == (width, height) else f", scaled from {width} x {height}"
    print(f"{source.name}: {photograph.width} x {photograph.height}{scaled}", flush=True)
    image = np.asarray(photograph)
    result = compare(image)
    write_side_by_side(dict([labelled("Before", image), labelled("After", result)]), output)
    print(f"wrote {output}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", nargs="?", type=Path, help="default: a sample from scikit-image")
    parser.add_argument(
        "--output", type=Path, help="default: NAME.before-after.png in the current folder"
    )
    options = parser.parse_args()
    source = options.image or Path(str(files("skimage") / "data" / "astronaut.png"))
    try:
        demonstrate(source, options.output or Path(f"{source.stem}.before-after.png"))
    except (PictureError, bz.CompileError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
