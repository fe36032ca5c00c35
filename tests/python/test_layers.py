"""Each layer class against PyTorch's of the same name and arguments."""

import inspect

import numpy as np
import pytest
import torch
from against_torch import assert_close, normal
from layers_against_torch import assert_module_like_torch, assert_same_state, pair

import brazen as bz
from brazen import nn

LINE, IMAGE, VOLUME = (2, 4, 7), (2, 4, 6, 5), (2, 4, 3, 4, 5)


def case(name, shape, *arguments, **settings):
    return pytest.param(name, shape, arguments, settings, id=f"{name}{arguments}{settings}")


WITH_PARAMETERS = [
    case("Linear", LINE, 7, 3),
    case("Linear", (7,), 7, 3, bias=False),
    case("Conv1d", LINE, 4, 6, 3, 2, 1, groups=2),
    case("Conv1d", LINE, 4, 2, 4, padding="same", padding_mode="circular"),
    case("Conv2d", IMAGE, 4, 3, (3, 2), (2, 1), (1, 0), (1, 2), bias=False),
    case("Conv2d", IMAGE[1:], 4, 3, 3, padding="same"),
    case("Conv2d", IMAGE, 4, 3, 3, padding=(2, 1), padding_mode="reflect"),
    case("Conv3d", VOLUME, 4, 2, 2, padding=1, padding_mode="replicate"),
    case("ConvTranspose1d", LINE[1:], 4, 3, 3, 2),
    case("ConvTranspose2d", IMAGE, 4, 6, 3, 2, 1, 1, 2, True, 2),
    case("ConvTranspose3d", VOLUME, 4, 2, 2, bias=False),
    case("LayerNorm", LINE, 7),
    case("LayerNorm", IMAGE, [6, 5], 0.1, bias=False),
    case("RMSNorm", LINE, 7),
    case("GroupNorm", IMAGE, 2, 4, 0.1),
    case("PReLU", IMAGE, 4, 0.1),
]
WITH_MODES = [
    case("BatchNorm1d", (5, 4), 4, 0.1, 0.3),
    case("BatchNorm1d", LINE, 4, momentum=None, affine=False),
    case("BatchNorm2d", IMAGE, 4),
    case("BatchNorm3d", VOLUME, 4, track_running_stats=False),
    case("InstanceNorm1d", LINE[1:], 4),
    case("InstanceNorm2d", IMAGE, 4, affine=True, track_running_stats=True),
    case("InstanceNorm3d", VOLUME, 4),
]
ACTIVATIONS = (
    "ReLU ReLU6 SELU GELU SiLU Mish Sigmoid LogSigmoid Tanh Hardsigmoid Hardswish Softsign"
)
WITHOUT_PARAMETERS = [
    *(case(name, LINE) for name in ACTIVATIONS.split()),
    case("LeakyReLU", LINE, 0.3),
    case("ELU", LINE, 0.3),
    case("GELU", LINE, "tanh"),
    case("GLU", LINE, 1),
    case("Hardtanh", LINE, -0.5, 0.3),
    case("Softplus", LINE, 2, 1),
    case("Softmax", LINE, 1),
    case("LogSoftmax", LINE, dim=0),
    case("MaxPool1d", LINE, 2, 2, 1, 2, True),
    case("MaxPool2d", IMAGE, 2, ceil_mode=True),
    case("MaxPool3d", VOLUME, 2),
    case("AvgPool1d", LINE, 3, 2, 1, False, False),
    case("AvgPool2d", IMAGE, 2, divisor_override=3),
    case("AvgPool3d", VOLUME, 2),
    case("AdaptiveMaxPool1d", LINE, 3, True),
    case("AdaptiveMaxPool2d", IMAGE, 1),
    case("AdaptiveMaxPool3d", VOLUME, 1),
    case("AdaptiveAvgPool1d", LINE, 3),
    case("AdaptiveAvgPool2d", IMAGE, (2, None)),
    case("AdaptiveAvgPool3d", VOLUME, 1),
    case("Identity", LINE, 3, any="thing"),
    case("Flatten", IMAGE),
    case("Flatten", IMAGE, 0, 2),
    case("Unflatten", IMAGE, -2, (-1, 2)),
    case("Upsample", IMAGE, scale_factor=2),
    case("Upsample", IMAGE, (3, 8), None, "bilinear", True),
    case("PixelShuffle", IMAGE, 2),
    case("PixelUnshuffle", (1, 2, 4, 6), 2),
    case("ZeroPad2d", IMAGE, (1, 0, 2, 3)),
    case("ReflectionPad2d", IMAGE, 2),
    case("ReplicationPad2d", IMAGE, 1),
]
ARGUMENTS = ("name", "shape", "arguments", "settings")


@pytest.mark.parametrize(ARGUMENTS, WITH_PARAMETERS + WITHOUT_PARAMETERS)
def test_a_layer_matches_pytorch(name, shape, arguments, settings):
    assert_module_like_torch(*pair(name, *arguments, **settings), normal(*shape))


@pytest.mark.parametrize(ARGUMENTS, WITH_MODES)
def test_a_norm_matches_pytorch_in_training_and_then_in_evaluation(
    name, shape, arguments, settings
):
    ours, theirs = pair(name, *arguments, **settings)
    assert_module_like_torch(ours, theirs, normal(*shape))
    for seed in (1, 2):
        ours(bz.asarray(normal(*shape, seed=seed)))
        theirs(torch.tensor(normal(*shape, seed=seed)))
    assert_same_state(ours, theirs)
    assert_module_like_torch(ours.eval(), theirs.eval(), normal(*shape, seed=3))


@pytest.mark.any_device
def test_a_small_network_matches_pytorch():
    def network(nn):
        layers = (
            nn.Conv2d(4, 3, 3, bias=False),
            nn.BatchNorm2d(3),
            nn.ReLU(inplace=True),
            nn.MaxPool2d(2),
        )
        return nn.Sequential(*layers, nn.Flatten(), nn.Linear(6, 2))

    torch.manual_seed(0)
    assert_module_like_torch(network(nn), network(torch.nn), normal(*IMAGE))


@pytest.mark.parametrize(
    "settings", [{}, {"norm_first": True, "activation": "gelu", "batch_first": True}]
)
def test_transformers_match_pytorch(settings):
    def stacks(kind, **own):
        ours, theirs = pair(f"Transformer{kind}Layer", 6, 2, 8, 0.0, **settings)
        assert_module_like_torch(ours, theirs, *inputs)
        return (
            getattr(nn, f"Transformer{kind}")(ours, 2, nn.LayerNorm(6)),
            getattr(torch.nn, f"Transformer{kind}")(theirs, 2, torch.nn.LayerNorm(6), **own),
        )

    inputs = (normal(4, 4, 6),)
    future, padding = (
        np.triu(np.ones((4, 4), bool), 1),
        np.arange(4) > np.array([[3], [1], [2], [3]]),
    )
    assert_module_like_torch(
        *stacks("Encoder", enable_nested_tensor=False), *inputs, future, padding
    )
    inputs += (normal(4, 4, 6, seed=1),)
    assert_module_like_torch(*stacks("Decoder"), *inputs, future, memory_key_padding_mask=padding)


def test_embeddings_match_pytorch():
    indices = np.array([[0, 4, 4], [1, 3, 0]])
    assert_module_like_torch(*pair("Embedding", 5, 3, -1), indices)
    assert (nn.Embedding(5, 3, padding_idx=2).weight.numpy() == 0).all(1).tolist() == [
        0,
        0,
        1,
        0,
        0,
    ]
    frozen = nn.Embedding.from_pretrained(normal(5, 3))
    assert not frozen.weight.requires_grad
    assert_close(frozen(indices), normal(5, 3)[indices])


def test_a_transposed_convolution_takes_an_output_size():
    ours, theirs = pair("ConvTranspose2d", 4, 2, 3, 2, 1)
    assert_module_like_torch(ours, theirs, normal(*IMAGE), output_size=(12, 9))
    with pytest.raises(ValueError, match=r"from \[11, 9\] to \[12, 10\]"):
        ours(normal(*IMAGE), output_size=(13, 9))


LABELS, PROBABILITIES = (
    np.array([0, 3, 1, 1, 2]),
    np.abs(np.tanh(normal(5, 4, seed=1))) * 0.9 + 0.05,
)


@pytest.mark.parametrize(
    ("name", "target", "settings"),
    [
        ("L1Loss", PROBABILITIES, {}),
        ("MSELoss", PROBABILITIES, {"reduction": "none"}),
        ("SmoothL1Loss", PROBABILITIES, {"beta": 0.2}),
        ("HuberLoss", PROBABILITIES, {"delta": 0.2, "reduction": "sum"}),
        (
            "CrossEntropyLoss",
            LABELS,
            {"weight": [1.0, 2, 3, 4], "ignore_index": 2, "label_smoothing": 0.1},
        ),
        ("NLLLoss", LABELS, {}),
        ("BCELoss", PROBABILITIES, {}),
        ("BCEWithLogitsLoss", PROBABILITIES, {"pos_weight": [1.0, 2, 3, 4]}),
        ("KLDivLoss", PROBABILITIES, {"reduction": "batchmean"}),
    ],
)
def test_a_loss_matches_pytorch(name, target, settings):
    settings = {
        key: torch.tensor(each) if "weight" in key else each for key, each in settings.items()
    }
    assert_module_like_torch(*pair(name, **settings), PROBABILITIES[::-1].copy(), target)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("Linear", (50, 400)),
        ("Conv2d", (8, 400, 3, 1, 0, 1, 2)),
        ("ConvTranspose2d", (8, 400, 3)),
        ("Embedding", (50, 40)),
        ("BatchNorm2d", (3,)),
        ("LayerNorm", (3,)),
    ],
)
def test_initial_values_are_distributed_as_in_pytorch(name, arguments):
    bz.seed(0)
    torch.manual_seed(0)
    ours, theirs = (getattr(each, name)(*arguments).state_dict() for each in (nn, torch.nn))
    for key, other in theirs.items():
        quantiles = [
            np.quantile(np.asarray(each), [0.05, 0.5, 0.95]) for each in (ours[key], other)
        ]
        np.testing.assert_allclose(*quantiles, atol=0.15 * abs(quantiles[1][2]), err_msg=key)


@pytest.mark.parametrize("name", ["Dropout", "Dropout1d", "Dropout2d", "Dropout3d"])
def test_dropout_acts_only_in_training(name):
    bz.seed(0)
    x = bz.ones((20, 50, *[2] * int(name[-2] if name.endswith("d") else 0)))
    layer = getattr(nn, name)(0.75)
    channels = layer(x).numpy().reshape(1000, -1)
    assert set(channels.flat) == {0, 4} and 0.2 < (channels != 0).mean() < 0.3
    assert (channels == channels[:, :1]).all()
    assert layer.eval()(x) is x


def test_jittors_layers():
    assert (nn.Conv, nn.ConvTranspose, nn.Relu) == (nn.Conv2d, nn.ConvTranspose2d, nn.ReLU)
    x = normal(2, 4, 6, 6)
    windows = x.reshape(2, 4, 3, 2, 3, 2)
    for op, reduce in {"maximum": np.max, "minimum": np.min, "mean": np.mean}.items():
        assert_close(nn.Pool(2, op=op)(bz.asarray(x)), reduce(windows, (3, 5)))
    assert_module_like_torch(nn.BatchNorm(4), torch.nn.BatchNorm1d(4), normal(*LINE))
    theirs = torch.nn.InstanceNorm1d(4, affine=True)
    assert_module_like_torch(nn.InstanceNorm(4), theirs, normal(*LINE))


def test_counting_batches_leaves_nothing_pending():
    layer, x = nn.BatchNorm1d(4), bz.asarray(normal(5, 4))
    counts = []
    for _ in range(30):
        with bz.no_grad():
            bz.sync(layer(x), layer.running_mean, layer.running_var)
        counts.append(bz.stats()["live_nodes"])
    assert counts[-1] <= counts[1]
    assert layer.state_dict()["num_batches_tracked"].item() == 30
    layer(x)
    layer.load_state_dict(nn.BatchNorm1d(4).state_dict())
    assert layer.num_batches_tracked.item() == 0


def test_settings_can_be_seen_and_changed():
    assert str(inspect.signature(nn.LeakyReLU)) == "(negative_slope=0.01, inplace=False)"
    layer = nn.LeakyReLU()
    layer.negative_slope = 0.5
    assert layer(bz.asarray(-2.0)).item() == -1


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: nn.Conv2d(3, 4, 3, groups=2), ValueError, "groups must divide"),
        (lambda: nn.Conv2d(3, 4, (3, 3, 3)), ValueError, "kernel_size must be one integer or 2"),
        (lambda: nn.Conv2d(3, 4, 3, padding_mode="edge"), ValueError, "padding_mode cannot be"),
        (lambda: nn.Conv2d(3, 4, 3, 2, "same"), ValueError, "stride of 1"),
        (lambda: nn.Linear(3, 4, dtype="int32"), TypeError, "int32"),
        (lambda: nn.GroupNorm(3, 4), ValueError, "must divide the 4 channels"),
        (lambda: nn.BatchNorm2d(4)(normal(*LINE)), ValueError, "must have 4 axes"),
        (lambda: nn.Embedding(3, 4, 3), ValueError, "padding_idx 3"),
        (lambda: nn.Embedding(3, 4)([3]).sync(), IndexError, "3"),
        (lambda: nn.Dropout(1.5), ValueError, "from 0 to 1"),
        (lambda: nn.MaxPool2d(), TypeError, "MaxPool2d.*missing.*kernel_size"),
        (lambda: nn.MSELoss(False), TypeError, "too many positional"),
        (lambda: nn.Softmax()(bz.ones(LINE)), ValueError, "give dim"),
        (lambda: nn.Unflatten(1, (3, 2))(bz.ones((0, 4))), ValueError, "reshape"),
    ],
)
def test_bad_settings_and_inputs_raise(call, error, message):
    with pytest.raises(error, match=message):
        call()
