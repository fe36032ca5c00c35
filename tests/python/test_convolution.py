"""Convolutions against sums over their taps in NumPy."""

import numpy as np
import pytest
from differences import check_differences
from product_references import assert_close, convolved, sample, transposed

import brazen as bz

any_device = pytest.mark.any_device

CASES = [
    ((2, 3, 17), (5, 3, 4), {"stride": 3, "padding": 2}),
    ((2, 6, 13, 11), (4, 3, 3, 2), {"stride": (2, 1), "dilation": (1, 3), "groups": 2}),
    ((3, 10, 9, 14), (20, 1, 3, 3), {"padding": 1, "groups": 10}),
    ((17, 5, 2, 3), (7, 5, 3, 3), {"padding": 1}),
    ((1, 19, 7, 5), (23, 19, 1, 1), {}),
    ((2, 4, 5, 6, 7), (6, 2, 2, 3, 3), {"padding": (0, 3, 1), "stride": (1, 2, 2), "groups": 2}),
]


def in_layout(function, layout, x, w, *arguments, **options):
    """Takes and gives channels first."""
    if layout == "NCHW":
        return function(x, w, *arguments, **options)
    x, w = bz.moveaxis(x, 1, -1), bz.moveaxis(w, 1, -1)
    return bz.moveaxis(function(x, w, *arguments, **options, layout=layout), -1, 1)


def with_bias(values, bias):
    return np.moveaxis(np.moveaxis(values, 1, -1) + bias, -1, 1)


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize(
    "dtype", [pytest.param("float32", marks=any_device), "float64", "float16", "bfloat16", "int8"]
)
def test_strides_padding_dilation_and_groups(dtype, layout):
    result = "int32" if dtype == "int8" else dtype
    for x_shape, w_shape, options in CASES:
        (x, wide_x), (w, wide_w) = sample(x_shape, dtype), sample(w_shape, dtype)
        bias, wide_bias = sample(w_shape[:1], dtype)
        y = in_layout(bz.nn.conv, layout, x, w, bias, **options)
        expected = with_bias(convolved(wide_x, wide_w, **options), wide_bias)
        assert_close(y, expected, wide_w[0].size, result)

        y, wide_y = sample(y.shape, dtype)
        bias, wide_bias = sample(x_shape[1:2], dtype)
        options = options | {"output_padding": (np.array(options.get("stride", 1)) - 1).tolist()}
        back = in_layout(bz.nn.conv_transpose, layout, y, w, bias, **options)
        expected = with_bias(transposed(wide_y, wide_w, **options), wide_bias)
        assert_close(back, expected, wide_w.size // w_shape[1], result)


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
def test_other_integers_are_exact(layout):
    x_shape, w_shape, options = CASES[1]
    (x, wide_x), (w, wide_w) = sample(x_shape, "uint8"), sample(w_shape, "int16")
    y = in_layout(bz.nn.conv2d, layout, x, w, **options, padding=1)
    assert_close(y, convolved(wide_x, wide_w, **options, padding=1), 0, "int32")


@pytest.mark.parametrize("groups", [1, 2])
@pytest.mark.parametrize(
    ("dtype", "out_dtype", "layout"),
    [
        ("float32", "float32", "NCHW"),
        ("float16", "float32", "NHWC"),
        ("float16", "float16", "NCHW"),
        pytest.param("int8", "int32", "NHWC", marks=any_device),
    ],
)
def test_a_small_image_layer(dtype, out_dtype, layout, groups):
    (x, wide_x), (w, wide_w) = sample((3, 4, 32, 32), dtype), sample((16, 4 // groups, 3, 3), dtype)
    y = in_layout(bz.nn.conv2d, layout, x, w, padding=1, groups=groups, out_dtype=out_dtype)
    assert_close(y, convolved(wide_x, wide_w, padding=1, groups=groups), 36, out_dtype)


@pytest.mark.parametrize("groups", [1, 2])
def test_a_volume_layer(groups):
    (x, wide_x), (w, wide_w) = sample((3, 4, 32, 32, 32)), sample((16, 4 // groups, 3, 3, 3))
    y = bz.nn.conv3d(x, w, padding=1, groups=groups)
    assert_close(y, convolved(wide_x, wide_w, padding=1, groups=groups), 108, "float32")


# With channels first, the first three go by Winograd's method and the others by padded windows.
SLAB_CASES = [
    ((5, 30, 7, 9), (62, 30, 3, 3), {"padding": 1}),
    ((2, 32, 23, 30), (32, 32, 3, 3), {}),
    ((3, 30, 11, 8), (30, 30, 5, 5), {"padding": (2, 1)}),
    ((3, 1, 27, 29), (32, 1, 3, 3), {"padding": 1}),
    ((3, 30, 13, 14), (62, 30, 3, 3), {"padding": 1, "stride": 2}),
]


def with_gradients(x, w, gradient, **options):
    x, w = bz.asarray(x, "float32"), bz.asarray(w, "float32")
    y = bz.nn.conv2d(x, w, **options)
    return [each.numpy() for each in (y, *bz.grad(y * bz.asarray(gradient, "float32"), [x, w]))]


def wide_with_gradients(x, w, gradient, stride=1, padding=0):
    y = convolved(x, w, stride, padding)
    spare = (np.array(x.shape[2:]) + 2 * np.array(padding) - w.shape[2:]) % stride
    by_tap = convolved(x.swapaxes(0, 1), gradient.swapaxes(0, 1), 1, padding, stride)
    of_w = by_tap.swapaxes(0, 1)[..., : w.shape[2], : w.shape[3]]
    return y, transposed(gradient, w, stride, padding, spare), of_w


def operands_of(x_shape, w_shape, options):
    x, w = sample(x_shape)[1], sample(w_shape)[1]
    return x, w, sample(convolved(x, w, **options).shape, seed=1)[1]


@pytest.mark.parametrize("case", SLAB_CASES)
def test_small_integers_are_exact_in_floats(case):
    operands = [np.round(8 * each) for each in operands_of(*case)]
    expected = wide_with_gradients(*operands, **case[2])
    for actual, exact in zip(with_gradients(*operands, **case[2]), expected, strict=True):
        np.testing.assert_array_equal(actual, exact)


@pytest.mark.parametrize("case", SLAB_CASES)
def test_errors_are_a_few_roundings(case):
    operands = operands_of(*case)
    expected = wide_with_gradients(*operands, **case[2])
    for actual, exact in zip(with_gradients(*operands, **case[2]), expected, strict=True):
        assert np.linalg.norm(actual - exact) < 4e-7 * np.linalg.norm(exact)


@pytest.mark.parametrize(("x_shape", "w_shape", "options"), SLAB_CASES)
def test_bits_do_not_depend_on_the_batch_or_on_fusion(x_shape, w_shape, options):
    (x, _), (w, _) = sample((35, *x_shape[1:])), sample(w_shape)
    fused = bz.relu(bz.nn.conv2d(x, w, **options)).numpy()
    for images in (slice(0, 1), slice(33, 35), slice(None)):
        alone = bz.nn.conv2d(x[images], w, **options).numpy()
        np.testing.assert_array_equal(np.maximum(alone, 0), fused[images])


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("value", [np.inf, np.nan, 1e30])
@pytest.mark.parametrize(("taps", "padding"), [(3, 1), (3, 0), (5, 2)])
def test_a_wild_value_changes_only_the_sums_that_hold_it(taps, padding, value):
    case = (3, 30, 10, 9), (30, 30, taps, taps), {"padding": padding}
    clean = with_gradients(*operands_of(*case), **case[2])
    for wild, pixel in [(0, (0, 0)), (0, (3, 4)), (0, (-1, -2)), (2, (4, 3)), (2, (0, -1))]:
        operands, marked = operands_of(*case), [np.ones_like(each) for each in operands_of(*case)]
        operands[wild][1, 2, *pixel] = value
        holders = wide_with_gradients(*marked, **case[2])
        marked[wild][1, 2, *pixel] = 2
        holders = map(np.not_equal, holders, wide_with_gradients(*marked, **case[2]))
        expected = wide_with_gradients(*operands, **case[2])
        actual = with_gradients(*operands, **case[2])
        for which, holds in enumerate(holders):
            np.testing.assert_allclose(
                actual[which][holds], expected[which][holds], atol=1e-6 * 1e30, rtol=0
            )
            if which < 2:
                np.testing.assert_array_equal(actual[which][~holds], clean[which][~holds])
            else:  # It may be computed another way, in which an infinity meets the padding.
                np.testing.assert_allclose(actual[2][~holds], expected[2][~holds], atol=1e-4)


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_infinities_keep_their_signs(dtype):
    x = np.ones((2, 8, 6, 6))
    x[1, 0, 1, 1], x[1, 3, 4, 5] = np.inf, -np.inf
    y = bz.nn.conv2d(bz.asarray(x, dtype), bz.ones((32, 8, 3, 3), dtype), bz.ones(32, dtype))
    np.testing.assert_array_equal(y.numpy(), convolved(x, np.ones((32, 8, 3, 3))) + 1)


def test_values_whose_sums_would_overflow():
    x, w = bz.full((1, 8, 14, 14), 2.0**127), bz.full((32, 8, 3, 3), 2.0**-10)
    y = bz.nn.conv2d(x, w)
    assert bz.all(y == 72 * 2.0**117)
    assert bz.all(bz.grad(y * 2.0**-10, w) == 144 * 2.0**117)


def test_kept_weights_follow_a_write():
    (x, wide_x), (w, wide_w) = sample((1, 8, 6, 6)), sample((32, 8, 3, 3))
    for step in range(6):
        if step == 3:
            w[5], wide_w[5] = 1, 1
        assert_close(bz.nn.conv2d(x, w), convolved(wide_x, wide_w), 72, "float32")


def test_same_padding_puts_an_odd_zero_at_the_end():
    x, w = bz.asarray([[1.0, 2, 3, 4, 5]]), bz.asarray([[[1.0, 10]]])
    assert bz.nn.conv1d(x, w, padding="same").tolist() == [[21, 32, 43, 54, 5]]
    assert bz.nn.conv1d(x, w, padding="same", stride=2).tolist() == [[21, 43, 5]]
    assert bz.nn.conv1d(x, w, padding="valid").tolist() == [[21, 32, 43, 54]]


def test_a_bias_wider_than_the_accumulator_finds_its_channel():
    x, w = bz.ones((1, 1, 2), "int8"), bz.ones((2, 1, 1), "int8")
    assert bz.nn.conv1d(x, w, [0.5, 1.5]).tolist() == [[[1.5, 1.5], [2.5, 2.5]]]


def test_empty_operands():
    assert bz.nn.conv2d(bz.ones((0, 3, 5, 5)), bz.ones((4, 3, 2, 2))).shape == (0, 4, 4, 4)
    no_channels = bz.nn.conv1d(bz.ones((1, 0, 2)), bz.ones((2, 0, 1)), [3.0, 4.0])
    assert no_channels.tolist() == [[[3, 3], [4, 4]]]


@pytest.mark.parametrize("layout", [pytest.param("NCHW", marks=any_device), "NHWC"])
@pytest.mark.parametrize(
    ("x_shape", "w_shape", "options"),  # small, since differences of a long sum are noisy
    [
        ((2, 4, 5, 5), (6, 2, 3, 2), {"stride": (2, 1), "dilation": (1, 3), "groups": 2}),
        ((2, 3, 4, 5), (3, 1, 3, 3), {"padding": 1, "groups": 3}),
    ],
)
def test_gradients(x_shape, w_shape, options, layout):
    def there_and_back(x, w, bias):
        y = in_layout(bz.nn.conv, layout, x, w, bias, **options)
        return in_layout(bz.nn.conv_transpose, layout, bz.sin(y), w, **options) / 9

    check_differences(there_and_back, x_shape, w_shape, w_shape[:1])


def test_no_buffer_holds_every_patch():
    (x, _), (w, _) = sample((1, 16, 300, 300)), sample((16, 16, 5, 5))
    bz.reset_peak_bytes()
    before = bz.stats()["bytes_in_use"]
    y = bz.nn.conv2d(x, w, padding=2)
    bz.sync(y, bz.grad(y * y, [x, w]))
    assert bz.stats()["peak_bytes"] - before < 6 * x.size * 4


@pytest.mark.parametrize(
    ("w_shape", "options", "message"),
    [
        ((4, 3, 3, 3), {}, r"\(4, 3, 3, 3\) in 1 groups take 3 channels, but the input has 6"),
        ((4, 2, 3, 3), {"groups": 3}, "3 groups must divide .* 6 channels .* 4"),
        ((4, 6, 3, 5), {"dilation": 3, "padding": 1}, "axis 3, .* 13 .* 8 with 2 of padding"),
        ((4, 6, 3), {}, r"conv2d: .* 4 axes, got shape \(4, 6, 3\)"),
        ((4, 6, 0, 3), {}, "empty kernel"),
        ((4, 6, 3, 3), {"stride": 0}, "stride must be from 1 .* got 0"),
        ((4, 6, 3, 3), {"padding": 2**40}, "padding must be from 0"),
        ((4, 6, 3, 3), {"stride": (1, 1, 1)}, r"one number or 2, got \(1, 1, 1\)"),
        ((4, 6, 3, 3), {"padding": "full"}, "'same' or 'valid'"),
        ((4, 6, 3, 3), {"layout": "HWCN"}, "NCHW"),
        ((4, 6, 3, 3), {"bias": [1.0]}, r"shape \(4,\), got \(1,\)"),
    ],
)
def test_bad_input_gives_the_numbers(w_shape, options, message):
    with pytest.raises(ValueError, match=message):
        bz.nn.conv2d(bz.ones((2, 6, 8, 8)), bz.ones(w_shape), **options)
