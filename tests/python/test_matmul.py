"""matmul, tensordot, einsum and linear against NumPy."""

import itertools

import numpy as np
import pytest
from comparing import NUMPY_DTYPES, assert_matches
from differences import check_differences
from product_references import assert_close, sample

import brazen as bz

any_device = pytest.mark.any_device


@any_device
@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "bfloat16", "int8"])
def test_ragged_sizes_in_each_transposition(dtype):
    for flip_a, flip_b in itertools.product([False, True], repeat=2):
        a, wide_a = sample((131, 37) if flip_a else (37, 131), dtype)
        b, wide_b = sample((53, 131) if flip_b else (131, 53), dtype, seed=1)
        bias, wide_bias = sample((53,), dtype)
        expected = (wide_a.T if flip_a else wide_a) @ (wide_b.T if flip_b else wide_b) + wide_bias
        result = bz.matmul(a, b, transpose_a=flip_a, transpose_b=flip_b, bias=bias)
        assert_close(result, expected, 131, dtype)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((1, 1), (1, 1)),
        ((2, 2), (2, 2)),
        ((2, 3), (3, 5)),
        ((5, 3), (3, 2)),
        ((4, 5, 3), (4, 3, 2)),
        ((4, 5, 3), (1, 3, 2)),
        ((1, 5, 3), (4, 3, 2)),
        ((5, 3), (4, 3, 2)),
        ((2, 4, 5, 3), (1, 3, 2)),
        ((3, 1, 17, 19), (4, 19, 23)),
        ((17, 19), (2, 3, 19, 23)),
        ((2, 3, 17, 19), (1, 1, 1, 19, 23)),
        ((40, 30), (2, 25, 30, 1)),
        ((300,), (300,)),
        ((300,), (2, 300, 70)),
        ((2, 70, 300), (300,)),
        ((70, 1), (1, 90)),
        ((0, 40), (40, 50)),
        ((40, 0), (0, 50)),
        ((0, 20, 40), (0, 40, 50)),
    ],
)
def test_batches_vectors_and_empty_operands(left, right):
    (a, wide_a), (b, wide_b) = sample(left), sample(right, seed=1)
    assert_close(a @ b, wide_a @ wide_b, left[-1], "float32")


@pytest.mark.parametrize("dtype", ["float16", "int8"])
@pytest.mark.parametrize(
    "sizes", [(8, 16, 32), (16, 32, 16), (256, 1024, 1024), (1000, 1024, 1024), (256, 2048, 1000)]
)
def test_dense_layers_accumulate_wide(sizes, dtype):
    rows, depth, columns = sizes
    (x, wide_x), (w, wide_w) = sample((rows, depth), dtype), sample((columns, depth), dtype, 1)
    bias, wide_bias = sample((columns,), dtype)
    expected = np.maximum(wide_x.astype(float) @ wide_w.T.astype(float) + wide_bias, 0)
    wide = "float32" if dtype == "float16" else "int32"
    assert_close(bz.relu(bz.nn.linear(x, w, bias, out_dtype=wide)), expected, depth, wide)


@any_device
def test_int8_is_exact_at_its_ends():
    x, w = bz.full((40, 600), -128, "int8"), bz.asarray(np.full((2, 600), [[-128], [127]], np.int8))
    assert bz.nn.linear(x, w).tolist() == [[600 * 128 * 128, -600 * 128 * 127]] * 40


@pytest.mark.parametrize("dtype", [each for each in NUMPY_DTYPES if "float" not in each])
def test_integers_wrap_as_in_numpy(dtype):
    values = np.random.default_rng(0).integers(0, 256, (2, 20, 20)).astype(dtype)
    a, b = values * (values > 0) if dtype != "bool" else values & np.eye(20, k=1, dtype=bool)
    assert_matches(bz.asarray(a) @ bz.asarray(b), a @ b)


@pytest.mark.parametrize(
    ("left", "right", "out_dtype", "expected"),
    [
        ("int8", "int8", None, "int32"),
        ("uint8", "int8", None, "int32"),
        ("int64", "int8", None, "int64"),
        ("uint8", "uint8", "int64", "int64"),
        ("int16", "int16", "int64", "int64"),
        ("int8", "int8", "float32", "float32"),
        ("float16", "float32", None, "float32"),
        ("int8", "float32", None, "float32"),
    ],
)
def test_linear_promotes_and_casts_its_accumulator(left, right, out_dtype, expected):
    (x, wide_x), (w, wide_w) = sample((2, 9, 40), left), sample((30, 40), right, 1)
    scale = np.abs(wide_x).max() if expected == "float32" else 1
    result = bz.nn.linear(x, w, out_dtype=out_dtype)
    assert_close(result, wide_x @ wide_w.T, 40 * scale, expected)


@any_device
def test_views_are_read_where_they_lie_and_change_no_bit():
    stored, _ = sample((2, 150, 170))
    for view in (stored[1].T, stored[0, 10:, 5:-5], stored.transpose(1, 0, 2)[:, 1]):
        (kernel,) = bz.explain(view @ view.T).kernels
        assert kernel.schedule == "product"
        dense, dense_transpose = view.copy().sync(), view.T.copy().sync()
        if not bz.flags.use_cuda:  # a GPU's library chooses its algorithm by the layout
            assert_matches(view @ view.T, (dense @ dense_transpose).numpy())
        wide = dense.numpy().astype(float)
        assert_close(view @ view.T, wide @ wide.T, 170, "float32")


def test_steps_and_reversals_need_no_copy_on_the_cpu():
    stored, wide = sample((150, 170))
    result = stored[::-2, ::3] @ stored[1::2, ::-3].T
    assert len(bz.explain(result).kernels) == 1
    assert_close(result, wide[::-2, ::3] @ wide[1::2, ::-3].T, 57, "float32")


def test_a_write_to_the_weights_reaches_their_packed_form():
    (x, wide_x), (w, wide_w) = sample((64, 96)), sample((200, 96), seed=1)
    for row in range(5):
        for _ in range(3):
            assert_close(bz.nn.linear(x, w.detach()), wide_x @ wide_w.T, 96, "float32")
        with bz.no_grad():
            w[row] = wide_w[row] = row / 8
        w.sync()


def test_matrix_vector_and_tiny_products_fuse_with_their_operands():
    (matrix, _), (vector, _), (turn, _) = sample((300, 200)), sample((200,)), sample((3, 3))
    for result in (bz.exp(matrix) @ (vector + 1) * 2, bz.tanh(matrix[:, :3] @ (turn * 2))):
        assert len(bz.explain(result).kernels) == 1


def test_the_operator_takes_numpy_arrays_and_writes_in_place():
    values = np.arange(4.0).reshape(2, 2)
    x = alias = bz.asarray(values)
    assert_matches(values @ x, values @ values)
    x @= values
    assert_matches(alias, values @ values)


@any_device
@pytest.mark.parametrize(
    ("level", "dtype", "expected"),
    [(0, "float16", "float16"), (4, "float32", "float16"), (4, "bfloat16", "bfloat16")],
)
def test_amp_casts_the_factors(level, dtype, expected):
    x, _ = sample((40, 50), dtype)
    with bz.flag_scope(amp_level=level):
        result = x @ x.T
    rounded = x.astype(expected).numpy().astype(float)
    assert_close(result, rounded @ rounded.T, 50, expected)
    assert bz.grad(result, x).dtype == dtype
    with bz.flag_scope(amp_reg=1):
        assert (x @ x.T).dtype == "float32"


@pytest.mark.parametrize(
    ("left", "right", "axes"),
    [
        ((3,), (3,), 0),
        ((2, 3), (3, 5), 1),
        ((2, 2, 3), (2, 3, 5), 2),
        ((2, 2, 3, 4), (2, 3, 4, 5), 3),
        ((3, 2, 2), (2, 3, 5), (1, 0)),
        ((3, 2, 2), (2, 3, 5), ((1, 0), (0, 1))),
        ((4, 3, 2, 2), (2, 4, 3, 5), ((1, 2, 0), (2, 0, 1))),
        ((9, 30, 11), (11, 40, 9), ([-1, 0], [0, -1])),
    ],
)
def test_tensordot(left, right, axes):
    (a, wide_a), (b, wide_b) = sample(left), sample(right, seed=1)
    assert_close(bz.tensordot(a, b, axes), np.tensordot(wide_a, wide_b, axes), 99, "float32")


@pytest.mark.parametrize(
    ("subscripts", "shapes"),
    [
        ("ij,jk", [(20, 30), (30, 40)]),
        ("ba", [(2, 3)]),
        ("ii", [(5, 5)]),
        ("iji->ji", [(4, 3, 4)]),
        ("i,j->ji", [(3,), (4,)]),
        ("bhqd, bhkd -> bqhk", [(2, 3, 17, 16), (2, 3, 19, 16)]),
        ("...ij,...jk", [(2, 1, 3, 4), (5, 4, 2)]),
        ("i...,i...->...", [(3, 4, 2), (3, 2)]),
        ("ij,jk,kl,lm->mi", [(30, 2), (2, 30), (30, 2), (2, 30)]),
        ("ij,ij,ij->i", [(3, 4), (1, 4), (3, 1)]),
        ("ab,cd->", [(2, 3), (4, 5)]),
        (",i", [(), (3,)]),
        ("ij,jk", [(2, 0), (0, 3)]),
    ],
)
def test_einsum(subscripts, shapes):
    arrays, wide = zip(*(sample(s, "float64", seed) for seed, s in enumerate(shapes)), strict=True)
    assert_close(bz.einsum(subscripts, *arrays), np.einsum(subscripts, *wide), 120, "float64")


def test_a_write_through_einsum_lands_or_raises():
    x = bz.zeros((2, 2))
    bz.einsum("ij->ji", x)[0, 1] = 7
    assert x.tolist() == [[0, 0], [7, 0]]
    with pytest.raises(ValueError, match="a diagonal"):
        bz.einsum("ii->i", x)[0] = 1


def test_a_bias_neither_narrows_the_accumulator_nor_is_narrowed():
    x, half = bz.full((30, 400), 100, "int8"), bz.ones((30, 40), "float16")
    assert bz.nn.linear(x, x, half[:, 0], out_dtype="float32")[0, 0] == 4_000_001
    assert bz.nn.linear(half, half, bz.full(30, 1e5))[0, 0] == 100_040


def test_the_gradient_of_a_broadcast_factor_is_one_wide_sum():
    a = bz.ones((40, 48), "float16").sync()
    b = bz.asarray(np.full((2, 48, 56), [[[2000]], [[-1999]]], np.float16))
    gradient = bz.grad(a @ b, a)
    assert_matches(gradient, np.full((40, 48), 56, np.float16))


def test_einsum_never_makes_a_large_middle():
    tall, _ = sample((3000, 8))
    kernels = bz.explain(bz.einsum("ia,ja,jb->ib", tall, tall, tall)).kernels
    assert sum(kernel.bytes_written for kernel in kernels) < 2 * tall.size * 4


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        pytest.param(lambda a, b: a @ b / 9, [(9, 11), (11, 13)], marks=any_device),
        (lambda a, b, c: bz.nn.linear(a, b, c) / 9, [(2, 9, 11), (13, 11), (13,)]),
        (lambda a, b: a.mT @ b / 9, [(3, 1, 11, 9), (2, 11, 13)]),
        (lambda a, b: a @ b, [(11,), (2, 11, 3)]),
        (lambda a, b, c: bz.matmul(a, b, bias=c) / 9, [(9, 11), (11, 13), (9, 1)]),
        (lambda a, b: bz.einsum("iij,kjl->lik", a, b) / 9, [(9, 9, 11), (3, 11, 5)]),
    ],
)
def test_gradients(function, shapes):
    check_differences(function, *shapes)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: x @ x, r"matmul: .*\(2, 3\) and \(2, 3\).* 3 and 2"),
        (lambda x: x @ 2, "0-d operand"),
        (lambda x: bz.ones((4, 3, 2)) @ bz.ones((5, 2, 3)), r"\(4,\) and \(5,\)"),
        (lambda x: bz.nn.linear(x, x, bz.ones(3)), "linear: .*broadcast"),
        (lambda x: bz.nn.linear(x, x, bz.ones((5, 2, 2))), r"a bias of shape \(5, 2, 2\)"),
        (lambda x: bz.nn.linear(x, x[0]), r"\(outputs, inputs\), got \(3,\)"),
        (lambda x: bz.tensordot(x, x, 3), "tensordot: .* 3 axes"),
        (lambda x: bz.tensordot(x, x, (0, 1)), "must have the extents"),
        (lambda x: bz.tensordot(x, x, ((0, 1), (0,))), "must have the extents"),
        (lambda x: bz.einsum("ij,jk", x), "names 2 operands, but there are 1"),
        (lambda x: bz.einsum("ij,jk", x, x), "einsum: axis 0 .* 3"),
        (lambda x: bz.einsum("ii", x), "extent"),
        (lambda x: bz.einsum("i", x), r"'i' does not fit shape \(2, 3\)"),
        (lambda x: bz.einsum("i1", x), "only letters"),
        (lambda x: bz.einsum("ij->k", x), "'k'"),
        (lambda x: bz.einsum("ij->ii", x), "'i' must be there once"),
        (lambda x: bz.einsum("i...->i", x), "needs a '...'"),
    ],
)
def test_bad_input_gives_the_numbers(call, message):
    with pytest.raises(ValueError, match=message):
        call(bz.ones((2, 3)))
