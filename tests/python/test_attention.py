"""scaled_dot_product_attention against PyTorch's, whole and in blocks, and its memory."""

import numpy as np
import pytest
import torch
from measuring import growth, normal

import brazen as bz

attention = bz.nn.scaled_dot_product_attention
# Queries and keys. The second pair is taken in blocks, the last of which is a part.
SHORT, LONG = (37, 41), (300, 270)
both_ways = pytest.mark.parametrize("lengths", [SHORT, LONG], ids=["whole", "blocks"])


def operands(lengths, batch=(2, 2), key_batch=None):
    queries, keys = lengths
    key_batch = batch if key_batch is None else key_batch
    shapes = (*batch, queries, 8), (*key_batch, keys, 8), (*key_batch, keys, 6)
    return [normal(*shape, seed=seed) for seed, shape in enumerate(shapes)]


def assert_matches_torch(arrays, **options):
    """The output, and the gradient of each float array."""
    own = [bz.array(x) for x in arrays]
    theirs = [torch.tensor(x, requires_grad=x.dtype != bool) for x in arrays]
    output = attention(*own, **options)
    expected = torch.nn.functional.scaled_dot_product_attention(*theirs, **options)
    weights = normal(*expected.shape, seed=9)
    (expected * torch.tensor(weights)).sum().backward()
    gradients = bz.grad(output * weights, [x for x in own if x.dtype != bz.bool])
    references = [expected.detach(), *(x.grad for x in theirs if x.requires_grad)]
    bz.sync(output, *gradients)
    for result, reference in zip([output, *gradients], references, strict=True):
        np.testing.assert_allclose(result.numpy(), reference, rtol=1e-4, atol=2e-5, strict=True)


@both_ways
@pytest.mark.parametrize(
    "options",
    [{}, pytest.param({"is_causal": True}, marks=pytest.mark.any_device), {"scale": -0.7}],
    ids=str,
)
def test_options(lengths, options):
    assert_matches_torch(operands(lengths), **options)


def test_causal_with_more_keys_than_queries():
    assert_matches_torch(operands(LONG[::-1]), is_causal=True)


@both_ways
@pytest.mark.parametrize("is_bool", [True, False])
@pytest.mark.parametrize("kind", ["pairs", "padding", "heads"])
def test_masks(lengths, is_bool, kind):
    shape = {"pairs": lengths, "padding": (2, 1, 1, lengths[1]), "heads": (2, 2, *lengths)}[kind]
    mask = normal(*shape, seed=3)
    assert_matches_torch([*operands(lengths), mask > 0 if is_bool else mask])


@both_ways
@pytest.mark.parametrize("is_bool", [True, False])
def test_a_query_that_sees_nothing_gives_zeros(lengths, is_bool):
    sees = normal(*lengths, seed=3) > 0
    sees[[0, -1]] = False
    arrays = [*operands(lengths), sees if is_bool else np.where(sees, 0, -np.inf).astype("f4")]
    assert not attention(*arrays)[..., [0, -1], :].any()
    assert_matches_torch(arrays)


@both_ways
def test_grouped_queries(lengths):
    assert_matches_torch(operands(lengths, (2, 6), (2, 2)), enable_gqa=True, is_causal=True)


@both_ways
@pytest.mark.parametrize("batches", [((), ()), ((3,), ()), ((2, 1), (1, 3)), ((2, 3), (2, 1))])
def test_batches_broadcast(lengths, batches):
    assert_matches_torch(operands(lengths, *batches))


@both_ways
def test_a_mask_and_is_causal_both_apply(lengths):
    arrays, sees = operands(lengths), normal(*lengths, seed=3) > 0
    np.testing.assert_allclose(
        attention(*arrays, sees, is_causal=True), attention(*arrays, np.tril(sees)), atol=1e-5
    )


@both_ways
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float64"])
def test_dtypes(lengths, dtype):
    # These scores are beyond float16, which must therefore not hold them.
    arrays = [bz.array(x * 300, dtype) for x in operands(lengths)]
    output = attention(*arrays, scale=1e-5)
    assert {x.dtype for x in (output, *bz.grad(output, arrays))} == {arrays[0].dtype}
    exact = [torch.tensor(x.astype("float64").numpy()) for x in arrays]
    expected = torch.nn.functional.scaled_dot_product_attention(*exact, scale=1e-5)
    tolerance = max(float(bz.finfo(dtype).eps), 1e-12)
    np.testing.assert_allclose(output.astype("float64"), expected, tolerance, tolerance)


@both_ways
def test_a_nan_stays_in_its_query(lengths):
    query, key, value = operands(lengths)
    query[1, 0, 5, 2] = np.nan
    is_nan = np.isnan(attention(query, key, value).numpy())
    assert is_nan[1, 0, 5].all() and is_nan.sum() == 6


@pytest.mark.parametrize(
    ("lengths", "batch"), [((0, 3), (2,)), ((3, 0), (2,)), (SHORT, (0, 2)), (LONG, (2, 0))]
)
def test_empty_operands(lengths, batch):
    arrays = [bz.array(x) for x in operands(lengths, batch)]
    output = attention(*arrays, dropout_p=0.5, is_causal=True)
    assert output.shape == (*batch, lengths[0], 6)
    assert not any(x.any() for x in (output, *bz.grad(output, arrays)))


@both_ways
@pytest.mark.any_device
def test_dropout_has_one_mask_forward_and_backward(lengths):
    query, key, value = operands(lengths)
    bz.seed(1)
    weights = attention(query, key, np.eye(lengths[1], dtype="f4"), dropout_p=0.25).numpy()
    kept = weights != 0
    assert abs(kept.mean() - 0.75) < 0.02
    for axis in range(4):
        assert abs((kept == np.roll(kept, 1, axis)).mean() - 0.625) < 0.03

    own = [bz.array(x) for x in (query, key, value)]
    bz.seed(1)
    output = attention(*own, dropout_p=0.25)
    q, k, v = theirs = [torch.tensor(x, requires_grad=True) for x in (query, key, value)]
    expected = ((q @ k.mT / 8**0.5).softmax(-1) * torch.tensor(kept) / 0.75) @ v
    expected.square().sum().backward()
    np.testing.assert_allclose(output, expected.detach(), atol=1e-5)
    for gradient, x in zip(bz.grad(output * output, own), theirs, strict=True):
        np.testing.assert_allclose(gradient, x.grad, rtol=1e-4, atol=2e-5)
    assert not attention(*own, dropout_p=1).any()
    assert not bz.array_equal(attention(*own, dropout_p=0.25), output)


@both_ways
def test_second_derivatives(lengths):
    arrays = [x.astype("f8") for x in (*operands(lengths, (2,)), normal(*lengths, seed=3))]
    own = [bz.array(x) for x in arrays]
    firsts = bz.grad(attention(*own) ** 2, own)
    seconds = bz.grad(sum((first**2).sum() for first in firsts), own)
    q, k, v, mask = theirs = [torch.tensor(x, requires_grad=True) for x in arrays]
    output = (q @ k.mT / 8**0.5 + mask).softmax(-1) @ v
    firsts = torch.autograd.grad(output.square().sum(), theirs, create_graph=True)
    expected = torch.autograd.grad(sum(first.square().sum() for first in firsts), theirs)
    for second, reference in zip(seconds, expected, strict=True):
        np.testing.assert_allclose(second, reference, atol=1e-9)


@pytest.mark.parametrize(
    "flags", [{"check_nan": True}, {"lazy_execution": False}, {"history_budget": 1 << 20}], ids=str
)
def test_blocks_under_flags(flags):
    with bz.flag_scope(**flags):
        assert_matches_torch(operands(LONG), is_causal=True)


@pytest.mark.parametrize("backward", ["none", "at once", "after a sync", "one by one"])
@pytest.mark.parametrize("is_plain", [True, False], ids=["plain", "masks and dropout"])
def test_memory_is_linear(backward, is_plain):
    peaks = []
    for length in (512, 1024, 2048):
        arrays = [bz.array(x).sync() for x in operands((length, length), (1,))]
        bias = bz.array(normal(length, length)).sync()
        options = {} if is_plain else {"attn_mask": bias, "dropout_p": 0.1, "is_causal": True}
        bz.empty_cache()
        with growth() as grown:
            output = attention(*arrays, **options)
            if backward != "at once":
                output.sync()
            gradients = [] if backward == "none" else bz.grad(output * output, arrays)
            if backward == "one by one":
                for gradient in gradients:
                    gradient.sync()
            bz.sync(output, *gradients)
        peaks.append(grown["peak_bytes"])
        del output, gradients
    assert peaks[1] < 2.2 * peaks[0] and peaks[2] < 2.2 * peaks[1]
    assert peaks[2] < bias.nbytes / 2


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"query": np.ones((2, 4, 3, 8), int)}, TypeError, "must be floats, got int64"),
        ({"key": normal(2, 4, 5, 7)}, ValueError, r"got \(2, 4, 3, 8\), \(2, 4, 5, 7\)"),
        ({"value": normal(2, 4, 4, 6)}, ValueError, "keys, outputs"),
        ({"query": normal(8)}, ValueError, "queries, features"),
        ({"key": normal(2, 2, 5, 8)}, ValueError, "grouped queries"),
        ({"key": normal(3, 4, 5, 8)}, ValueError, "do not broadcast"),
        ({"key": normal(2, 3, 5, 8), "enable_gqa": True}, ValueError, "3 heads .* query's 4"),
        ({"attn_mask": np.ones((3, 5), int)}, TypeError, "bool or float"),
        ({"attn_mask": normal(5, 3)}, ValueError, r"\(5, 3\) does not broadcast"),
        ({"attn_mask": normal(1, 2, 4, 3, 5)}, ValueError, "does not broadcast"),
        ({"dropout_p": 1.5}, ValueError, "from 0 to 1, got 1.5"),
    ],
)
def test_bad_input(changes, error, message):
    given = dict(zip(("query", "key", "value"), operands((3, 5), (2, 4)), strict=True))
    with pytest.raises(error, match=f"scaled_dot_product_attention: .*{message}"):
        attention(**given | changes)
