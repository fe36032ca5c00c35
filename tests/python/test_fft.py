import os
import subprocess
import sys

import numpy as np
import pytest
from comparing import assert_all_match, assert_matches, numbered
from differences import check_differences
from measuring import growth

import brazen as bz

ALONG_AXIS = ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft")
OVER_AXES = ("fftn", "ifftn", "rfftn", "irfftn", "fft2", "ifft2", "rfft2", "irfft2")
PRECISIONS = ("float32", "float64")


def signal(name, shape, precision):
    real, imag = np.random.default_rng(1).standard_normal((2, *shape)).astype(precision)
    return real if name.startswith(("rfft", "ihfft")) else real + 1j * imag


def assert_transforms(name, shape, precision, *arguments):
    """Against NumPy in float64, to a few roundings of the largest result."""
    values = signal(name, shape, precision)
    x = bz.asarray(values)
    actual = np.asarray(getattr(bz.fft, name)(x, *arguments))
    wide = values.astype(np.promote_types(values.dtype, "float64"))
    expected = getattr(np.fft, name)(wide, *arguments)
    label = f"{name} of {shape} with {arguments}"
    dtype = np.promote_types(precision, "complex64") if expected.dtype.kind == "c" else precision
    assert (actual.shape, actual.dtype) == (expected.shape, dtype), label
    tolerance = 8 * np.finfo(precision).eps * np.abs(expected).max()
    assert np.abs(actual - expected).max() <= tolerance, label
    assert np.array_equal(x, values), label


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft"])
def test_lengths_of_every_kind(name, precision):
    long = (255, 256, 257, 258, 514, 1000, 1155, 4096, 17 * 1009, 2 * 10007, 3**9, 100_003, 2**17)
    for length in (*range(1, 40), 49, 97, 121, *long):
        extent = length // 2 + 1 if name == "irfft" else length
        assert_transforms(name, (extent,), precision, length)


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
def test_lines_that_do_and_do_not_fill_vectors(name, precision):
    for shape in [(37, 12, 1), (3, 12, 37), (21, 9, 3), (2, 300, 3), (5, 4100, 1), (2, 601, 33)]:
        assert_transforms(name, shape, precision, None, 1)


@pytest.mark.any_device
@pytest.mark.parametrize("name", ALONG_AXIS)
def test_lengths_axes_and_norms(name):
    assert_transforms(name, (3, 8), "float32")
    for arguments in [(5, 0, "ortho"), (6, -1, "forward"), (11, 1, None), (1, 1, "backward")]:
        assert_transforms(name, (3, 8), "float64", *arguments)


@pytest.mark.any_device
@pytest.mark.parametrize("name", OVER_AXES[:4])
def test_several_axes(name):
    assert_transforms(name, (2, 3, 4, 5), "float32")
    assert_transforms(name, (4, 3, 6), "float64", (5, 3), (2, 0), "ortho")
    assert_transforms(name, (4, 3, 6), "float64", (-1, 4), (-2, -1), "forward")


@pytest.mark.parametrize("name", OVER_AXES[4:])
def test_two_axes(name):
    assert_transforms(name, (2, 5, 6), "float32")
    assert_transforms(name, (300, 3), "float64")
    assert_transforms(name, (300, 270), "float32", None, (1, 0))


def test_lengths_without_axes_are_for_the_last_ones():
    x = bz.asarray(signal("fftn", (2, 3, 4), "float32"))
    assert bz.array_equal(bz.fft.fftn(x, (5, 2)), bz.fft.fftn(x, (5, 2), (1, 2)))


def test_input_of_other_dtypes():
    expected = np.array([6, -2 + 2j, -2, -2 - 2j], "complex64")
    for x in ([0, 1, 2, 3], bz.arange(4, dtype="uint8"), bz.arange(4, dtype="bfloat16")):
        assert (bz.fft.fft(x).dtype, bz.fft.fft(x).tolist()) == (bz.complex64, expected.tolist())
    assert_matches(bz.fft.irfft([True, False]), np.float32([0.5, 0.5]))
    with bz.flag_scope(default_float="float64"):
        assert bz.fft.rfft([1, 2]).dtype == bz.complex128


def test_arrays_with_no_elements_or_no_axes():
    assert bz.fft.rfft(bz.zeros((0, 6))).numpy().shape == (0, 4)
    assert bz.fft.fft(bz.zeros((2, 0)), 3).tolist() == [[0] * 3] * 2
    assert bz.fft.fftn(bz.asarray(2.0)).item() == 2


def test_a_nan_stays_in_its_own_line():
    values = np.ones((20, 8), "float32")
    values[3, 1] = np.nan
    has_nan = np.isnan(bz.fft.fft(values).numpy()).any(1)
    assert has_nan.nonzero()[0].tolist() == [3]


def test_a_transform_is_lazy_and_is_one_launch():
    x = bz.asarray(signal("rfftn", (4, 6), "float32")).sync()
    with growth() as grown:
        y = bz.fft.rfftn(x, norm="ortho")
    assert grown["kernels_launched"] == 0
    with growth() as grown:
        y.sync()
    assert grown["kernels_launched"] == 1


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: bz.fft.fft(x, 0), ValueError, "fft: .* at least 1 point, got 0"),
        (lambda x: bz.fft.ifft(x, -1), ValueError, "ifft: .* got -1"),
        (lambda x: bz.fft.irfft(x[:, :1]), ValueError, "irfft: .* got 0"),
        (lambda x: bz.fft.fft(x[:, :0]), ValueError, "at least 1 point"),
        (lambda x: bz.fft.fft(x, 2**62), ValueError, "too"),
        (lambda x: bz.fft.fft(x, axis=2), bz.AxisError, "axis 2"),
        (lambda x: bz.fft.fft(x[0, 0]), bz.AxisError, "0-d"),
        (lambda x: bz.fft.fft(x, norm="both"), ValueError, "norm must be"),
        (lambda x: bz.fft.rfft(x * 1j), TypeError, "rfft: needs real input"),
        (lambda x: bz.fft.rfftn(x, axes=()), ValueError, "at least one axis"),
        (lambda x: bz.fft.fftn(x, axes=(0, -2)), ValueError, "repeated"),
        (lambda x: bz.fft.fftn(x, (2,), (0, 1)), ValueError, "one length for each"),
        (lambda x: bz.fft.fftfreq(0), ValueError, "at least 1 point"),
        (lambda x: bz.fft.fftfreq(4, 0), ValueError, "spacing"),
        (lambda x: bz.fft.rfftfreq(4, dtype=bz.int32), TypeError, "real float"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(bz.ones((2, 3)))


def test_frequencies_and_shifts():
    values = numbered(4, 5)
    cases = []
    for name in ("fftfreq", "rfftfreq"):
        ours, theirs = getattr(bz.fft, name), getattr(np.fft, name)
        cases += [(name, ours(n, 0.3, dtype="float64"), theirs(n, 0.3)) for n in (1, 6, 7)]
        cases.append((name, ours(5, device="cpu"), theirs(5).astype("float32")))
    for name in ("fftshift", "ifftshift"):
        ours, theirs = getattr(bz.fft, name), getattr(np.fft, name)
        cases += [(name, ours(values, axes), theirs(values, axes)) for axes in (None, -1, (0,))]
    assert_all_match(cases)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("fft", (7,)),
        ("ifftn", (None, None, "ortho")),
        ("rfft", ()),
        ("rfft", (None, 0, "forward")),
        ("irfft", ()),
        ("irfft", (5,)),
        ("rfftn", ((4, 4), (1, 0))),
        ("irfftn", ()),
        ("hfft", ()),
        ("ihfft", ()),
    ],
)
def test_first_and_second_derivatives(name, arguments):
    def transform(real, imag):
        x = real * imag if name.startswith(("rfft", "ihfft")) else real + 1j * imag
        y = getattr(bz.fft, name)(x, *arguments)
        return bz.real(y) + 0.7 * bz.imag(y)

    check_differences(transform, (3, 4), (3, 4))


@pytest.mark.any_device
def test_the_gradient_of_the_energy_is_twice_the_signal():
    x = bz.asarray(signal("fft", (6,), "float64"))
    energy = bz.square(bz.abs(bz.fft.fft(x, norm="ortho"))).sum()
    np.testing.assert_allclose(bz.grad(energy, x), 2 * x.numpy(), rtol=1e-13)


@pytest.mark.emulated
def test_cufft_takes_what_it_accepts_and_the_host_the_rest(monkeypatch):
    if dict(bz._core._describe_system()).get("cuFFT") != b"loaded":
        pytest.skip("the emulator was built without cuFFT's headers")
    monkeypatch.setenv("EMULATED_LIBRARY_STATUS", "6")
    with pytest.raises(bz.DeviceError, match=r"cufftXtExec failed .* status 6, for fft"):
        bz.fft.rfft(bz.ones(12)).sync()
    assert_transforms("rfft", (13,), "float32")  # the stand-in refuses this length


def test_plans_that_left_the_cache_are_made_again():
    x = bz.asarray(signal("fft", (1024,), "float32"))
    first = bz.fft.fft(x).numpy()
    bz.sync([bz.fft.fft(x[:length]) for length in range(1, 80)])
    assert np.array_equal(bz.fft.fft(x), first)
    bz.empty_cache()
    assert np.array_equal(bz.fft.fft(x), first)


DIGEST = """
import hashlib, numpy as np, brazen as bz
digest = hashlib.sha256()
for shape in [(60000,), (3, 20011), (70, 600)]:
    values = np.random.default_rng(0).standard_normal(shape, np.float32)
    spectrum = bz.fft.rfftn(values).numpy()
    expected = np.fft.rfftn(values.astype("float64"))
    assert abs(spectrum - expected).max() < 1e-6 * abs(expected).max()
    digest.update(spectrum)
print(digest.hexdigest())
"""


@pytest.mark.own_tiers
def test_narrow_vectors_are_right_and_threads_change_no_bit():
    def digest(**variables):
        command = [sys.executable, "-c", DIGEST]
        return subprocess.check_output(command, env=os.environ | variables, timeout=120)

    assert digest(BRAZEN_NUM_THREADS="1") == digest(BRAZEN_NUM_THREADS="3")
    if np._core._multiarray_umath.__cpu_features__.get("AVX2"):
        digest(BRAZEN_ISA="avx2")
        digest(BRAZEN_ISA="baseline")
