"""int4, bit-serial and scaled dense layers against NumPy."""

import numpy as np
import pytest
from comparing import assert_matches
from measuring import growth, normal
from product_references import assert_close, sample

import brazen as bz

any_device = pytest.mark.any_device
quant = bz.quant


def integers(low, high, shape, dtype="int32"):
    return np.random.default_rng(shape).integers(low, high, shape).astype(dtype)


@any_device
def test_the_first_value_is_in_the_top_nibble_and_zeros_fill_the_last_word():
    values = [-8, 7, 1, 2, 3, 4, 5, -1, 6]
    packed = quant.pack_int4(values)
    assert_matches(packed, np.array([0x8712345F, 0x60000000], np.uint32).view(np.int32))
    assert_matches(quant.unpack_int4(packed), np.array(values + [0] * 7, np.int8))


@pytest.mark.parametrize(
    "sizes",
    [
        pytest.param((5, 67, 19), marks=any_device),
        (1, 8, 1),
        (16, 32, 16),
        (256, 1024, 1024),
        (1000, 1024, 1024),
        (256, 2048, 1000),
        (0, 8, 3),
        (2, 0, 3),
    ],
)
def test_dense_int4(sizes):
    rows, depth, columns = sizes
    a, w = integers(-8, 8, (rows, depth)), integers(-8, 8, (columns, depth))
    bias, packed = integers(-999, 999, (columns,)), quant.pack_int4(w)
    expected = a.astype(float) @ w.T + bias
    result = bz.relu(quant.dense_int4(quant.pack_int4(a), packed, bias))
    assert_close(result, np.maximum(expected, 0), depth, "int32")
    wide = integers(-128, 128, (2, rows, depth), "int8")
    assert_close(quant.dense_int4(wide, packed), wide.astype(float) @ w.T, depth, "int32")


@pytest.mark.parametrize("unipolar", [False, True])
@pytest.mark.parametrize(
    ("sizes", "bits", "dtype", "out_dtype"),
    [
        ((1, 1024, 1000), (1, 1), "uint32", "int16"),
        ((1, 1024, 1000), (2, 1), "uint8", "int16"),
        pytest.param((7, 33, 5), (3, 2), "uint8", "int32", marks=any_device),
        ((19, 1100, 23), (8, 8), "uint32", "int32"),
        ((3, 0, 2), (1, 1), "uint8", "int32"),
    ],
)
def test_bitserial_dense(sizes, bits, dtype, out_dtype, unipolar):
    rows, depth, columns = sizes
    a = integers(0, 2 ** bits[0], (rows, depth), dtype)
    w = integers(0, 2 ** bits[1], (columns, depth), dtype)
    meant = 2 * w.astype(int) - (2 ** bits[1] - 1) if unipolar else w.astype(int)
    packed = quant.pack_bits(a, bits[0]), quant.pack_bits(w, bits[1])
    for operands in ((a, w), (a, packed[1]), packed):
        result = quant.bitserial_dense(*operands, *bits, unipolar=unipolar, out_dtype=out_dtype)
        assert_close(result, a.astype(int) @ meant.T, depth, out_dtype)


@pytest.mark.parametrize(("bits", "group_size"), [(8, None), (8, 24), (4, None), (4, 32), (4, 3)])
def test_quantised_weights_are_within_half_a_step(bits, group_size):
    w, wide = sample((21, 96))
    w[3] = wide[3] = 0
    weights = quant.quantize(w, bits, group_size)
    groups = wide.reshape(21, -1, group_size or 96)
    step = np.abs(groups).max(axis=-1, keepdims=True) / (2 ** (bits - 1) - 1)
    error = quant.dequantize(weights).numpy().reshape(groups.shape) - groups
    assert (np.abs(error) <= step * 0.5001).all()
    assert weights.values.size * weights.values.dtype.itemsize == w.size * bits // 8


@pytest.mark.parametrize("dtype", [pytest.param("float32", marks=any_device), "float16", "float64"])
@pytest.mark.parametrize(("bits", "group_size"), [(8, None), (4, 32)])
def test_linear_takes_float_activations(bits, group_size, dtype):
    weights = quant.quantize(sample((37, 96))[0], bits, group_size)
    meant = quant.dequantize(weights).numpy().astype(float)
    bias, wide_bias = sample((37,), dtype)
    for shape in [(96,), (2, 11, 96)]:
        x, wide = sample(shape, dtype)
        assert_close(quant.linear(x, weights, bias), wide @ meant.T + wide_bias, 96, dtype)


def test_linear_has_the_gradients_of_the_dequantised_layer():
    weights = quant.quantize(sample((37, 96))[0], 4, 32)
    (x, _), (bias, _) = sample((11, 96)), sample((37,))
    both = quant.linear(x, weights, bias), bz.nn.linear(x, quant.dequantize(weights), bias)
    actual, expected = (bz.grad(bz.sin(y), [x, weights.scales, bias]) for y in both)
    for one, other in zip(actual, expected, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-4 * np.abs(other).max())
        assert np.abs(other).max() > 1


ONES = np.ones((2, 600), np.uint8)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: quant.pack_int4([0, 8]), ValueError, "from -8 to 7, but are from 0 to 8"),
        (lambda: quant.pack_int4(bz.arange(3) - 9), ValueError, "from -9 to -7"),
        (lambda: quant.pack_int4([0.5]), TypeError, "integers, got float32"),
        (lambda: quant.pack_int4(1), ValueError, "an axis"),
        (lambda: quant.dense_int4(ONES, ONES), TypeError, "int32 .* got uint8"),
        (
            lambda: quant.dense_int4(*map(quant.pack_int4, (ONES[:, :8], ONES))),
            ValueError,
            "8, .* 600",
        ),
        (lambda: quant.pack_bits([4], 2), ValueError, "from 0 to 3, but are from 4 to 4"),
        (lambda: quant.pack_bits([-1], 2), ValueError, "from -1"),
        (lambda: quant.pack_bits([1], 9), ValueError, "from 1 to 8, got 9"),
        (lambda: quant.bitserial_dense(ONES, ONES[:, 1:], 1, 1), ValueError, "600, .* 599"),
        (lambda: quant.bitserial_dense(ONES, quant.pack_bits(ONES, 2), 1, 1), ValueError, "2 bits"),
        (
            lambda: quant.bitserial_dense(ONES, ONES, 3, 4, out_dtype="int16"),
            OverflowError,
            "63000",
        ),
        (lambda: quant.bitserial_dense(ONES, ONES, 1, 1, out_dtype="int8"), TypeError, "int8"),
        (lambda: quant.quantize(ONES), TypeError, "floats"),
        (lambda: quant.quantize([[1.0, np.inf]]), ValueError, "finite"),
        (lambda: quant.quantize(ONES * 1.0, 8, 7), ValueError, "divide the 600 inputs, got 7"),
        (lambda: quant.quantize([[1.0]], 4), ValueError, "multiple of 8 inputs, got 1"),
        (lambda: quant.linear([1.0], quant.quantize(ONES * 1.0)), ValueError, "1, .* 600"),
        (lambda: quant.linear([1.0], ONES), TypeError, "what quantize gives"),
    ],
)
def test_bad_input_gives_the_numbers(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize(("bits", "group_size"), [(8, None), (8, 32), (4, 32)])
@pytest.mark.parametrize(
    ("of_x", "of_weights"), [(1, 1), (5e37, 1e-8), (1e-36, 1e8), (1e-11, 1e37)]
)
def test_one_row_keeps_its_accuracy_at_any_magnitude(bits, group_size, of_x, of_weights):
    x = normal(512) * np.float32(of_x)
    weights = bz.quant.quantize(normal(9, 512, seed=1) * np.float32(of_weights), bits, group_size)
    expected = bz.quant.dequantize(weights).numpy().astype(np.float64) @ x
    error = np.abs(bz.quant.linear(x, weights).numpy() - expected)
    assert error.max() < 1e-6 * np.abs(expected).max()


def test_one_row_keeps_no_copy_of_the_weights():
    x, w = bz.array(normal(512)).sync(), bz.array(normal(1024, 512)).sync()
    weights = bz.quant.quantize(w, 4, 32)
    with growth() as grown:
        for _ in range(3):
            bz.sync(bz.nn.linear(x, w), bz.quant.linear(x, weights))
    assert grown["peak_bytes"] < weights.values.nbytes / 4


@pytest.mark.parametrize(("bits", "group_size"), [(8, None), (4, 8)])
def test_a_models_layers_are_replaced_and_can_be_loaded(bits, group_size):
    shared = bz.nn.Linear(16, 16)
    model, x = bz.nn.Sequential(shared, bz.nn.ReLU(), shared), bz.array(normal(3, 16))
    rounded = quant.dequantize(quant.quantize(shared.weight, bits, group_size)).numpy()
    expected = np.maximum(x.numpy() @ rounded.T + shared.bias.numpy(), 0) @ rounded.T
    quant.quantize_layers(model, bits, group_size)
    assert type(model[0]) is quant.Linear and model[0] is model[2]
    np.testing.assert_allclose(model(x), expected + shared.bias.numpy(), atol=1e-5)
    assert [name for name, _ in model.named_parameters()] == ["0.bias"]

    loaded = quant.Linear(16, 16, bits=bits, group_size=group_size)
    loaded.load_state_dict(model[0].state_dict())
    assert bz.array_equal(loaded(x), model[0](x))
    assert loaded.half()(x.half()).dtype == bz.float16


def test_a_layer_that_cannot_be_quantised_leaves_the_model_as_it_was():
    model = bz.nn.Sequential(bz.nn.Linear(16, 12), bz.nn.Linear(12, 4))
    with pytest.raises(ValueError, match="multiple of 8 inputs, got 12"):
        quant.quantize_layers(model, 4)
    assert all(type(layer) is bz.nn.Linear for layer in model)
    with pytest.raises(TypeError, match="from_float"):
        quant.quantize_layers(model[0])
