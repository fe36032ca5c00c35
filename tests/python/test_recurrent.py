"""Recurrent layers against PyTorch's, and what a sequence's length costs."""

import numpy as np
import pytest
import torch
from against_torch import assert_close, normal
from layers_against_torch import assert_module_like_torch, pair
from measuring import growth

import brazen as bz
from brazen import nn

KINDS = [("LSTM", {}), ("GRU", {}), ("RNN", {}), ("RNN", {"nonlinearity": "relu"})]


def state_for(name, *shape, dtype="float32"):
    hidden = normal(*shape, seed=1, dtype=dtype)
    return (hidden, normal(*shape, seed=2, dtype=dtype)) if "LSTM" in name else hidden


@pytest.mark.parametrize(("name", "kind"), KINDS)
def test_layers_match_pytorch(name, kind):
    stacked = pair(name, 4, 5, 2, batch_first=True, bidirectional=True, **kind)
    assert_module_like_torch(*stacked, normal(3, 7, 4), state_for(name, 4, 3, 5))
    assert_module_like_torch(*stacked, normal(7, 4), state_for(name, 4, 5))
    assert_module_like_torch(*pair(name, 4, 5, bias=False, **kind), normal(1, 3, 4))


@pytest.mark.any_device
@pytest.mark.parametrize("name", ["LSTM", "GRU"])
def test_rows_at_any_alignment_match_pytorch(name):
    assert_module_like_torch(*pair(name, 2, 5, bidirectional=True), normal(3, 3, 2))


@pytest.mark.parametrize(("name", "kind"), KINDS)
def test_cells_match_pytorch(name, kind):
    cells = pair(name + "Cell", 4, 5, **kind)
    assert_module_like_torch(*cells, normal(3, 4), state_for(name, 3, 5))
    assert_module_like_torch(*cells, normal(4))


def test_dtypes():
    ours, theirs = pair("LSTM", 4, 5)
    x = normal(9, 3, 4)
    assert_module_like_torch(ours.double(), theirs.double(), x.astype("float64"))
    rounded = x.astype("float16")
    expected = theirs.half().float()(torch.tensor(rounded).float())[0]
    assert_close(ours.half()(rounded)[0], expected.half())
    with bz.flag_scope(amp_level=5):
        assert_close(ours.float()(rounded)[0], expected)


def test_dropout_is_between_layers_and_only_in_training():
    ours, theirs = pair("GRU", 4, 5, 2, dropout=1.0)
    assert_module_like_torch(ours, theirs, normal(6, 3, 4))
    assert_module_like_torch(ours.eval(), theirs.eval(), normal(6, 3, 4))


def test_a_sequence_in_pieces_and_without_gradients_is_the_same():
    layer, x = nn.LSTM(4, 5, 2), bz.asarray(normal(9, 3, 4))
    whole = layer(x)[0]
    first, state = layer(x[:4])
    nothing, state = layer(x[:0], state)
    pieces = bz.concat([first, nothing, layer(x[4:], state)[0]])
    assert_close(pieces, whole.numpy())
    assert_close(bz.grad(pieces, x), bz.grad(whole, x).numpy())
    with bz.no_grad():
        assert layer(x)[0].tolist() == whole.tolist()
    assert layer(x[:, :0])[0].shape == (9, 0, 5)


def test_a_nan_stays_in_its_own_sample_and_future():
    x = normal(4, 2, 3)
    x[2, 1, 0] = np.nan
    assert np.isnan(nn.GRU(3, 2)(x)[0].numpy()).any(-1).T.tolist() == [[0, 0, 0, 0], [0, 0, 1, 1]]


def test_the_gradient_outlives_the_values_that_forward_kept():
    layer, x = nn.LSTM(4, 16, 2), bz.asarray(normal(200, 8, 4))
    expected = bz.grad(layer(x)[0], x).numpy()
    with bz.flag_scope(history_budget=200_000):
        loss = layer(x)[0].sum().sync()
        bz.empty_cache()
        assert bz.grad(loss, x).tolist() == expected.tolist()


def test_a_second_derivative_raises():
    x = bz.asarray(normal(3, 2, 4))
    with pytest.raises(NotImplementedError, match="no gradient rule"):
        bz.grad(bz.grad(nn.GRU(4, 5)(x)[0], x), x)


@pytest.mark.own_tiers
@bz.flag_scope(tier="compiled")
def test_work_is_linear_in_the_length_and_a_new_one_compiles_nothing():
    layer = nn.LSTM(40, 40)

    def step(length):
        x = bz.asarray(normal(length, 2, 40))
        bz.empty_cache()
        with growth() as grown:
            gradients = bz.grad(layer(x)[0].sum(), layer.parameters())
            nodes = bz.stats()["live_nodes"]
            bz.sync(gradients)
        return grown | {"nodes": nodes}

    step(300), step(1000)  # The sums outside the loop have a form for short and for long.
    short, long = step(333), step(999)
    assert short["kernels_compiled"] == long["kernels_compiled"] == 0
    assert (long["nodes"], long["plan_misses"]) == (short["nodes"], short["plan_misses"])
    assert long["kernels_launched"] <= 3 * short["kernels_launched"]
    assert long["peak_bytes"] <= 3.3 * short["peak_bytes"]


def test_a_profile_counts_the_loop_once():
    layer, x = nn.GRU(4, 5), bz.asarray(normal(9, 3, 4))
    with bz.profile_scope(rerun=1) as profile:
        layer(x)[0].sync()
    assert "recurrent" in str(profile) and sum(each.launches for each in profile.kernels) < 9


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: nn.LSTM(4, 5)(normal(3, 2, 6)), ValueError, "LSTM: the weights take 4 features"),
        (lambda: nn.GRU(4, 5)(normal(4)), ValueError, "must have 3 axes"),
        (lambda: nn.GRU(4, 5)(normal(3, 2, 4), normal(2, 5)), ValueError, r"shape \(1, 2, 5\)"),
        (lambda: nn.LSTM(4, 5)(normal(3, 2, 4), normal(2, 1, 2, 5)), TypeError, "a pair"),
        (lambda: nn.LSTMCell(4, 5)(normal(4), (normal(5), normal(1))), ValueError, "cell state"),
        (lambda: nn.RNN(4, 5, nonlinearity="gru"), ValueError, "nonlinearity cannot be"),
        (lambda: nn.LSTM(4, 5, proj_size=2), TypeError, "proj_size"),
    ],
)
def test_bad_settings_and_inputs_raise(call, error, message):
    with pytest.raises(error, match=message):
        call()
