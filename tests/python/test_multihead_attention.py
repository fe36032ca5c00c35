"""nn.MultiheadAttention against PyTorch's, and its memory."""

import numpy as np
import pytest
import torch
from against_torch import assert_close, normal
from measuring import growth

import brazen as bz

WIDTH, HEADS = 12, 3


def assert_like_torchs(settings, inputs, **options):
    """Outputs, weights and every gradient. One input stands for all three."""
    torch.manual_seed(0)
    theirs = torch.nn.MultiheadAttention(WIDTH, HEADS, **settings)
    for parameter in theirs.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    ours = bz.nn.MultiheadAttention(WIDTH, HEADS, **settings)
    assert list(ours.state_dict()) == list(theirs.state_dict())
    ours.load_state_dict(theirs.state_dict())

    def call(module, convert):
        arrays = [convert(x) for x in inputs]
        keywords = {k: convert(v) if isinstance(v, np.ndarray) else v for k, v in options.items()}
        output, weights = module(*(arrays * 3)[:3], **{"need_weights": True, **keywords})
        loss = (output * output).sum() + (0 if weights is None else (weights * weights).sum())
        return [output] + ([] if weights is None else [weights]), loss, arrays

    results, loss, arrays = call(ours, bz.array)
    results += bz.grad(loss, [*arrays, *ours.parameters()])
    expected, loss, arrays = call(theirs, lambda x: torch.tensor(x, requires_grad=x.dtype != bool))
    expected += torch.autograd.grad(loss, [*arrays, *theirs.parameters()])
    bz.sync(results)
    for number, pair in enumerate(zip(results, expected, strict=True)):
        assert_close(*pair, f"result {number}")


def hidden(*shape):
    """Never the first key, so that PyTorch makes no NaN."""
    mask = normal(*shape) > 0.5
    mask[..., 0] = False
    return mask


@pytest.mark.parametrize(
    "settings",
    [{}, pytest.param({"batch_first": True}, marks=pytest.mark.any_device), {"bias": False}],
    ids=str,
)
def test_self_attention(settings):
    assert_like_torchs(settings, [normal(5, 4, WIDTH)])


@pytest.mark.parametrize("settings", [{}, {"kdim": 7, "vdim": 9}], ids=str)
@pytest.mark.parametrize("batch", [(2,), ()])
def test_other_keys_and_values(settings, batch):
    widths = settings.get("kdim", WIDTH), settings.get("vdim", WIDTH)
    inputs = [
        normal(5, *batch, WIDTH),
        *(normal(6, *batch, w, seed=i) for i, w in enumerate(widths)),
    ]
    masks = {"key_padding_mask": hidden(*batch, 6), "attn_mask": hidden(5, 6)}
    assert_like_torchs(settings, inputs, **masks, average_attn_weights=False)


@pytest.mark.parametrize("length", [5, 270])
@pytest.mark.parametrize("make_mask", [hidden, normal])
@pytest.mark.parametrize("need_weights", [True, False])
def test_masks(length, make_mask, need_weights):
    assert_like_torchs(
        {"batch_first": True},
        [normal(2, length, WIDTH)],
        key_padding_mask=make_mask(2, length),
        attn_mask=make_mask(2 * HEADS, length, length),
        need_weights=need_weights,
    )


@pytest.mark.parametrize(("learned", "zero"), [(False, False), (True, False), (True, True)])
def test_is_causal_needs_no_mask_and_hides_no_added_key(learned, zero):
    settings, x = {"add_bias_kv": learned, "add_zero_attn": zero}, bz.array(normal(5, 2, WIDTH))
    later = np.triu(np.ones((5, 5), bool), 1)
    assert_like_torchs(settings, [x.numpy()], attn_mask=later, key_padding_mask=hidden(2, 5))
    layer = bz.nn.MultiheadAttention(WIDTH, HEADS, **settings)
    assert_close(layer(x, x, x, is_causal=True)[0], layer(x, x, x, attn_mask=later)[0].numpy())


def test_a_sequence_of_padding_gives_the_output_bias():
    layer, x = bz.nn.MultiheadAttention(WIDTH, HEADS), bz.array(normal(5, 2, WIDTH))
    layer.out_proj.bias.update(normal(WIDTH))
    output, weights = layer(x, x, x, [[True] * 5, [False] * 5], need_weights=True)
    assert (output[:, 0] == layer.out_proj.bias).all() and not weights[0].any()
    assert all(bz.isfinite(each).all() for each in bz.grad(output, layer.parameters()))


@pytest.mark.parametrize("length", [40, 270])
def test_the_weights_have_the_outputs_dropout_in_training_only(length):
    bz.seed(0)
    layer, x = bz.nn.MultiheadAttention(4, 1, dropout=0.5, bias=False), bz.randn(length, 4)
    output, weights = layer(x, x, x, need_weights=True)
    assert 0.45 < (weights == 0).mean() < 0.55
    assert_close(output, layer.out_proj(weights @ (x @ layer.in_proj_weight[8:].T)).numpy())
    assert layer.eval()(x, x, x, need_weights=True)[1].all()


def test_it_starts_as_pytorchs_does():
    bz.seed(0)
    torch.manual_seed(0)
    for settings in ({"add_bias_kv": True}, {"kdim": 64}):
        ours = bz.nn.MultiheadAttention(256, 4, **settings).state_dict()
        for name, theirs in torch.nn.MultiheadAttention(256, 4, **settings).state_dict().items():
            assert float(ours[name].std()) == pytest.approx(float(theirs.std()), rel=0.2), name


def test_it_trains_under_amp():
    bz.seed(0)
    layer, x = bz.nn.MultiheadAttention(WIDTH, HEADS), bz.array(normal(270, 2, WIDTH))
    exact = bz.grad(layer(x, x, x, is_causal=True)[0], layer.in_proj_weight).numpy()
    with bz.flag_scope(amp_level=5):
        output, weights = layer(x, x, x, is_causal=True, need_weights=True)
    assert output.dtype == weights.dtype == bz.float16
    gradient = bz.grad(output, layer.in_proj_weight)
    np.testing.assert_allclose(gradient, exact, atol=5e-3 * np.abs(exact).max())


def test_a_training_step_has_linear_memory():
    layer = bz.nn.MultiheadAttention(8, 1, dropout=0.1, batch_first=True)
    optimizer, peaks = bz.optim.SGD(layer.parameters(), lr=1e-3), []
    for length in (1024, 2048, 4096):
        x = bz.array(normal(1, length, 8)).sync()
        later = (bz.arange(length) > bz.arange(length)[:, None]).sync()
        with growth() as grown:
            output, weights = layer(x, x, x, hidden(1, length), attn_mask=later, is_causal=True)
            optimizer.step((output * output).mean())
            bz.sync_all()
        peaks.append(grown["peak_bytes"])
        del output, weights
        bz.empty_cache()
    assert peaks[1] < 2.2 * peaks[0] and peaks[2] < 2.2 * peaks[1]
    assert peaks[2] < later.nbytes


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"query": normal(5, 2, 11)}, r"\(queries, batch, 12\).* got \(5, 2, 11\)"),
        ({"key": normal(5, 1, WIDTH), "value": normal(5, 1, WIDTH)}, "must have shapes"),
        ({"value": normal(4, 2, WIDTH)}, "must have shapes"),
        ({"key_padding_mask": hidden(5, 2)}, r"key_padding_mask must have shape \(2, 5\)"),
        ({"attn_mask": hidden(2, 5, 5)}, r"attn_mask must have shape \(5, 5\) or \(6, 5, 5\)"),
    ],
)
def test_bad_shapes(changes, message):
    given = dict.fromkeys(("query", "key", "value"), bz.zeros((5, 2, WIDTH)))
    with pytest.raises(ValueError, match=message):
        bz.nn.MultiheadAttention(WIDTH, HEADS)(**given | changes)


def test_bad_settings():
    with pytest.raises(ValueError, match="multiple of num_heads, got 10 and 3"):
        bz.nn.MultiheadAttention(10, 3)
    with pytest.raises(ValueError, match="from 0 to 1"):
        bz.nn.MultiheadAttention(WIDTH, HEADS, dropout=2)
