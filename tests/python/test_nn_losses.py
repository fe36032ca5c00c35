"""Losses, and the other functions that take labels."""

import numpy as np
import pytest
from against_torch import assert_close, assert_function_like_torch, assert_like_torch, normal

import brazen as bz
from brazen.nn import functional as F

REDUCTIONS = ["mean", "sum", "none"]
WEIGHTS = np.exp(normal(5))


def labels(*shape, classes=5):
    return np.asarray(np.random.default_rng(0).integers(classes, size=shape))


def shares(*shape, dtype="float32"):
    return 1 / (1 + np.exp(normal(*shape, seed=5, dtype=dtype)))


@pytest.mark.any_device
def test_cross_entropy():
    assert_function_like_torch("cross_entropy", 30 * normal(7, 100), labels(7, classes=100))


@pytest.mark.parametrize("reduction", REDUCTIONS)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weight": WEIGHTS},
        {"ignore_index": 3, "label_smoothing": 0.2},
        {"weight": WEIGHTS, "ignore_index": 3, "label_smoothing": 0.2},
    ],
)
def test_labels_with_extra_axes(reduction, options):
    assert (labels(4, 3) == 3).any()
    assert_function_like_torch(
        "cross_entropy", normal(4, 5, 3), labels(4, 3), reduction=reduction, **options
    )


@pytest.mark.parametrize("options", [{}, {"weight": WEIGHTS, "label_smoothing": 0.2}])
def test_probabilities(options):
    assert_function_like_torch("cross_entropy", normal(4, 5, 3), shares(4, 5, 3), **options)


def test_one_sample_masked_classes_and_second_derivatives():
    assert_function_like_torch("cross_entropy", normal(5), labels(), weight=WEIGHTS)
    assert_function_like_torch("cross_entropy", np.float32([[0, -np.inf, 1]]), np.int64([2]))
    assert_function_like_torch("cross_entropy", normal(4, 5, dtype="float64"), labels(4), order=2)


@pytest.mark.parametrize("target", [[1, -100, 4], [-100] * 3])
def test_ignored_labels(target):
    for name in ("cross_entropy", "nll_loss"):
        assert_function_like_torch(name, normal(3, 5), np.int64(target), weight=WEIGHTS)
        assert_function_like_torch(name, normal(3, 5), np.int64(target))


def test_an_empty_batch():
    x, target = bz.zeros((0, 5)), bz.zeros(0, dtype="int64")
    assert np.isnan(F.cross_entropy(x, target).item())
    assert F.cross_entropy(x, target, reduction="sum").item() == 0
    assert F.embedding(target, bz.ones((5, 2))).numpy().shape == (0, 2)


@pytest.mark.parametrize("dtype", ["uint8", "int32", "uint64"])
def test_labels_of_any_integer_dtype_and_half_logits(dtype):
    x = normal(4, 5, dtype="float16")
    with bz.flag_scope(amp_level=6):
        loss = F.cross_entropy(x, labels(4).astype(dtype))
    assert_close(loss, F.cross_entropy(x.astype("float32"), labels(4)).numpy())


TAKERS_OF_LABELS = [
    lambda target: F.cross_entropy(bz.ones((3, 5)), target),
    lambda target: F.embedding(target, bz.ones((5, 2))),
    lambda target: F.one_hot(target, 5),
]


@pytest.mark.parametrize("function", TAKERS_OF_LABELS)
@pytest.mark.parametrize("label", [5, -1, -101, 2**32])
def test_a_label_out_of_range_raises_at_the_call(function, label):
    stored = bz.asarray([0, label, 4])
    for target in (stored, stored[::-1]):
        with pytest.raises(IndexError, match=f" {label} is out of range.* less than 5"):
            function(target)


def test_a_bad_label_does_not_hide_behind_an_ignored_one():
    with pytest.raises(IndexError, match="cross_entropy: label -1 is"):
        F.cross_entropy(bz.ones((3, 5)), [-100, -1, 4])


@pytest.mark.cuda
@pytest.mark.parametrize("label", [5, -1])
def test_labels_that_only_a_gpu_has_are_checked_there(label):
    assert_close(TAKERS_OF_LABELS[0](bz.asarray([0, -100, 4]) + 0), np.log(np.float32([5]))[0, ...])
    for function in TAKERS_OF_LABELS:
        result = function(bz.asarray([0, label, 4]) + 0)
        with pytest.raises(IndexError, match="out of range"):
            result.numpy()


@pytest.mark.any_device
@pytest.mark.parametrize("padding_idx", [None, 3, -2])
def test_embedding(padding_idx):
    assert_function_like_torch("embedding", labels(4, 3), normal(5, 6), padding_idx)


@pytest.mark.parametrize("classes", [-1, 7])
def test_one_hot(classes):
    assert_function_like_torch("one_hot", labels(4, 3), classes)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *(("mse_loss", {"reduction": reduction}) for reduction in REDUCTIONS),
        ("l1_loss", {}),
        ("smooth_l1_loss", {"beta": 0.5}),
        ("smooth_l1_loss", {"beta": 0.0}),
        ("huber_loss", {"delta": 0.7, "reduction": "none"}),
        ("binary_cross_entropy_with_logits", {}),
        ("binary_cross_entropy_with_logits", {"weight": WEIGHTS, "pos_weight": 1 / WEIGHTS}),
        ("kl_div", {"reduction": "batchmean"}),
        ("kl_div", {"reduction": "sum", "log_target": True}),
        ("cosine_similarity", {"dim": 0}),
    ],
)
def test_pairs(name, options):
    x, target = normal(4, 5), shares(4, 5)
    x[0, :2] = 0, target[0, 1]
    assert_function_like_torch(name, x, target, **options)


def test_binary_cross_entropy():
    x, target = shares(4, 5, dtype="float64"), shares(5, 4, dtype="float64").T.copy()
    assert_function_like_torch(
        "binary_cross_entropy", x, target, WEIGHTS.astype("float64"), constants=(2,)
    )

    def formula(p, t):  # The second derivative of PyTorch's own function is off by an epsilon.
        return -(t * p.log() + (1 - t) * (1 - p).log()).mean()

    assert_like_torch(F.binary_cross_entropy, formula, x, target, order=2)


def test_edges_of_the_domains():
    certain, target = np.float32([0, 0, 1, 1]), np.float32([0, 1, 0, 1])
    options = {"constants": (1,), "reduction": "none"}
    assert_function_like_torch("binary_cross_entropy", certain, target, **options)
    assert_function_like_torch(
        "binary_cross_entropy_with_logits", 400 * certain - 200, target, **options
    )
    assert_function_like_torch("kl_div", normal(4), target, **options)
    assert_function_like_torch("cosine_similarity", normal(3, 4), 0 * normal(1, 4))


def test_jittors_spellings():
    x, target = normal(4, 5), labels(4)
    expected = F.cross_entropy(x, target, WEIGHTS, ignore_index=3, reduction="sum")
    assert_close(F.cross_entropy_loss(x, target, WEIGHTS, 3, "sum"), expected.numpy())
    expected = F.binary_cross_entropy(shares(4), target > 1, reduction="sum")
    assert_close(F.bce_loss(shares(4), target > 1, size_average=False), expected.numpy())


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x, t: F.mse_loss(x[:, :1], t), ValueError, r"shape \(3, 1\) and the target \(3,\)"),
        (lambda x, t: F.mse_loss(x, x, "avg"), ValueError, "mse_loss: reduction cannot be 'avg'"),
        (lambda x, t: F.bce_loss(t, t, x[:, :1]), ValueError, "broadcast"),
        (lambda x, t: F.huber_loss(x, x, delta=0), ValueError, "delta must be positive"),
        (lambda x, t: F.smooth_l1_loss(x, x, beta=-1), ValueError, "beta cannot be negative"),
        (lambda x, t: F.cross_entropy(x, t[:, None]), ValueError, r"labels of shape \(3,\)"),
        (lambda x, t: F.cross_entropy(x, t * 1.0), ValueError, "cast labels to integers"),
        (lambda x, t: F.cross_entropy(x, t, t), ValueError, "5 classes need as many weights"),
        (lambda x, t: F.cross_entropy(x, t, label_smoothing=2), ValueError, "from 0 to 1"),
        (lambda x, t: F.cross_entropy(x, x, ignore_index=0), ValueError, "needs labels"),
        (lambda x, t: F.nll_loss(x, t * 1.0), TypeError, "each label must be an integer"),
        (lambda x, t: F.embedding(x, x), TypeError, "each index must be an integer"),
        (lambda x, t: F.embedding(t, x, 3), ValueError, "padding_idx 3 is out of range"),
        (lambda x, t: F.embedding(t, x[0]), ValueError, "must have 2 axes"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(bz.ones((3, 5)), bz.zeros(3, dtype="int64"))
