"""What follows a product on the CPU runs block by block, with the bits of separate kernels."""

import numpy as np
import pytest
from comparing import assert_matches
from measuring import growth
from product_references import sample

import brazen as bz

ROWS = 48 * 64 + 7  # enough for a pipeline on 64 threads


def attention(q, k, v):
    scores = q @ k.mT * 0.25
    weights = bz.exp(scores - scores.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True) @ v


def layers(x, first, second):
    hidden = bz.nn.linear(x, first, first[:, 0])
    centred = hidden - hidden.mean(axis=-1, keepdims=True)
    return bz.nn.linear(bz.tanh(centred), second).argmax(axis=-1)


def gated(x, w):
    both = x @ w
    return both[:, :20] * bz.relu(both[:, 20:40]), both.sum(axis=1)


def rolled_columns(x, w):
    return bz.roll(x @ w, 3, axis=1)[:, ::-1] + bz.arange(ROWS)[:, None]


def convolved(x, w):
    return bz.relu(bz.nn.conv2d(x, w, w[:, 0, 0, 0], padding=1, layout="NHWC")) @ w[:, 0, 0]


CHAINS = [
    (attention, [(3, 9, 131, 16), (3, 9, 77, 16), (3, 9, 77, 24)]),
    (layers, [(7, ROWS // 7, 33), (50, 33), (19, 50)]),
    (lambda q, u: bz.softmax(q @ q[:200].T + u.sum(1)) @ q[:200], [(ROWS, 16), (200, 40)]),
    (gated, [(ROWS, 33), (33, 41)]),
    (rolled_columns, [(ROWS, 33), (33, 41)]),
    (convolved, [(2, 41, 43, 5), (24, 3, 3, 5)]),
    (lambda x, w: bz.nn.conv1d(x, w).max(axis=-1), [(257, 3, 40), (8, 3, 5)]),
]
# Each of these reads rows that another block has.
BROKEN_CHAINS = [
    lambda y: y - y.mean(axis=0),
    lambda y: y[::-1] + y,
    lambda y: y[1:] - y[:-1],
    lambda y: y.T * 2,
    lambda y: bz.tanh(y).T @ y,
    lambda y: y[bz.arange(ROWS) // 2] + y,
    lambda y: bz.concat([y * 2, y[:, :3]], axis=1) @ y[:44],
]


def results(function, arrays):
    returned = function(*arrays)
    return returned if isinstance(returned, tuple) else (returned,)


def assert_same_as_unfused(function, arrays):
    with bz.flag_scope(no_fuse=True):
        separate = results(function, arrays)
    fused = results(function, arrays)
    bz.sync(fused)
    for actual, expected in zip(fused, separate, strict=True):
        assert_matches(actual, expected.numpy())


@pytest.mark.parametrize(("function", "shapes"), CHAINS)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_chain_is_one_kernel_that_writes_only_its_results(function, shapes, dtype):
    arrays = [sample(shape, dtype, seed)[0] for seed, shape in enumerate(shapes)]
    outputs = results(function, arrays)
    last = bz.explain(*outputs).kernels[-1]
    assert last.schedule == "pipeline"
    assert last.bytes_written == sum(each.size * each.dtype.itemsize for each in outputs)
    assert_same_as_unfused(function, arrays)


@pytest.mark.parametrize("function", BROKEN_CHAINS)
def test_what_mixes_rows_waits_for_all_of_them(function):
    arrays = sample((ROWS, 33))[0], sample((33, 41))[0]
    assert_same_as_unfused(lambda x, w: function(x @ w), arrays)


def test_a_plan_is_reused_only_where_its_rows_still_line_up():
    w, _ = sample((33, 48))
    for rows, width in [(ROWS + 1, 48), (ROWS + 1, 24), (2 * ROWS, 96), (10, 48), (ROWS, 48)]:
        x, _ = sample((rows, 33))
        function = lambda x, w, width=width: bz.softmax((x @ w).reshape(-1, width))  # noqa: E731
        assert_same_as_unfused(function, (x, w))


def test_attention_takes_memory_that_is_linear_in_its_length():
    q, _ = sample((8192, 16))
    bz.empty_cache()
    bz.reset_peak_bytes()
    before = bz.stats()["bytes_in_use"]
    scores = q @ q.T  # A name does not make it stored.
    result = (bz.softmax(scores) @ q).sync()
    assert bz.stats()["peak_bytes"] - before < scores.size * 4 / 2
    row = np.exp(q.numpy() @ q.numpy()[5])
    np.testing.assert_allclose(result[5], row / row.sum() @ q.numpy(), atol=1e-5)


def test_a_long_chain_takes_no_more_memory_than_a_short_one():
    (x, _), (w, _) = sample((ROWS, 64)), sample((64, 64))
    peaks = []
    for length in (10, 100):
        with bz.no_grad(), growth() as grown:
            y = x
            for _ in range(length):
                y = bz.tanh(y @ w)
            y.sync()
        peaks.append(grown["peak_bytes"])
    assert peaks[1] < 1.5 * peaks[0]
