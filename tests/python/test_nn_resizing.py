"""interpolate, pad and pixel_shuffle."""

import numpy as np
import pytest
from against_torch import assert_close, assert_function_like_torch, normal

import brazen as bz
from brazen.nn import functional as F

SIZES = [
    {"size": (9, 4)},
    {"size": (1, 7)},
    {"scale_factor": 2},
    {"scale_factor": (1.7, 0.6)},
    {"scale_factor": (1.7, 0.6), "recompute_scale_factor": True},
]


@pytest.mark.parametrize("mode", ["nearest", "nearest-exact", "bilinear", "bicubic", "area"])
@pytest.mark.parametrize("options", SIZES)
def test_images(mode, options):
    assert_function_like_torch("interpolate", normal(2, 2, 5, 7), mode=mode, **options)


@pytest.mark.any_device
def test_aligned_corners():
    x = normal(2, 2, 5, 7)
    assert_function_like_torch("interpolate", x, (9, 1), mode="bilinear", align_corners=True)


@pytest.mark.parametrize(
    ("mode", "shape"), [("linear", (5,)), ("bicubic", (5, 2)), ("trilinear", (2, 3, 4))]
)
@pytest.mark.parametrize("align_corners", [False, True])
def test_other_ranks_in_float64(mode, shape, align_corners):
    x = normal(1, 2, *shape, dtype="float64")
    assert_function_like_torch("interpolate", x, None, 1.5, mode, align_corners)


@pytest.mark.parametrize("mode", ["nearest", "nearest-exact"])
def test_nearest_rounds_as_torch_does(mode):
    for extent, size in ((26, 22), (14, 46), (2, 41), (10, 100), (63, 42), (6, 74)):
        x = np.arange(extent, dtype="float32").reshape(1, 1, 1, -1)
        assert_function_like_torch("interpolate", x, (1, size), mode=mode, constants=(0,))


def test_dtypes_and_an_empty_batch():
    for dtype in ("uint8", "bool", "float16"):
        assert_close(F.interpolate(np.array([[[1, 0]]], dtype), 3), np.array([[[1, 1, 0]]], dtype))
    assert_close(F.interpolate(np.uint8([[[255, 0]]]), 1, mode="linear"), np.float32([[[127.5]]]))
    assert F.interpolate(bz.zeros((0, 2, 3)), 5, mode="linear").numpy().shape == (0, 2, 5)


@pytest.mark.parametrize("mode", ["constant", "reflect", "replicate", "circular"])
@pytest.mark.parametrize("widths", [(1, 2, 3, 0), (2, -2, -1, 1), (3, -3, 0, 0)])
def test_pad(mode, widths):
    value = 1.5 if mode == "constant" else None
    assert_function_like_torch("pad", normal(2, 1, 5, 6), widths, mode, value)


def test_pixel_shuffle():
    assert_function_like_torch("pixel_shuffle", normal(2, 8, 3, 5), 2)
    assert_function_like_torch("pixel_unshuffle", normal(2, 6, 9), 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: F.interpolate(x), "either a size or a scale factor"),
        (lambda x: F.interpolate(x, 2, 2), "either a size or a scale factor"),
        (lambda x: F.interpolate(x, (2, 2, 2)), "one size or scale factor or 2"),
        (lambda x: F.interpolate(x, scale_factor=0.1), "cannot be resized to 0"),
        (lambda x: F.interpolate(x, scale_factor=np.nan), "cannot be resized to nan"),
        (lambda x: F.interpolate(x, 2, mode="linear"), "needs 3 axes"),
        (lambda x: F.interpolate(x, 2, mode="lanczos"), "mode cannot be 'lanczos'"),
        (lambda x: F.interpolate(x, 2, align_corners=True), "only for the linear and cubic"),
        (lambda x: F.interpolate(x[0, 0], 2), "3, 4 or 5 axes"),
        (lambda x: F.pad(x, (1, 2, 3)), "pairs of widths"),
        (lambda x: F.pad(x, (-3, -2)), "crop more than"),
        (lambda x: F.pad(x, (1, 1), "edge"), "cannot be 'edge'"),
        (lambda x: F.pad(x, (1, 1), "reflect", 2), "takes no value"),
        (lambda x: F.pixel_shuffle(x, 2), "no multiple of the square"),
        (lambda x: F.pixel_unshuffle(x, 3), "multiples of 3"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(bz.ones((1, 2, 4, 4)))
