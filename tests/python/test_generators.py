"""brazen.random, as a namespace."""

import copy
import importlib
import pickle

import numpy as np
import pytest
from scipy import stats

import brazen as bz

COUNT = 20_000
SIGNIFICANCE = 1e-3


def test_the_namespace_draws_from_the_process_sequence() -> None:
    bz.seed(5)
    expected = [bz.rand(2, 3), bz.randn(4), bz.randint(1, 9, 5), bz.randperm(6), bz.rand()]
    for source in (bz.random, bz.random.RandomState(5)):
        bz.random.seed(5)
        drawn = [
            source.rand(2, 3),
            source.randn(4),
            source.randint(1, 9, size=5),
            source.permutation(6),
            source.random(),
        ]
        assert [x.tolist() for x in drawn] == [x.tolist() for x in expected]
    assert importlib.import_module("brazen.random") is bz.random


def test_a_generator_has_its_own_sequence() -> None:
    bz.seed(1)
    expected = bz.rand(3).tolist()
    bz.seed(1)
    generator = bz.random.default_rng(2)
    first = generator.normal(size=3).tolist()
    assert bz.rand(3).tolist() == expected
    assert bz.random.default_rng(2).normal(size=3).tolist() == first
    copies = [copy.deepcopy(generator), pickle.loads(pickle.dumps(generator))]
    second = generator.normal(size=3).tolist()
    assert [each.normal(size=3).tolist() for each in copies] == [second, second] != [first, first]
    assert bz.random.default_rng().random(4).tolist() != bz.random.default_rng().random(4).tolist()


@pytest.mark.parametrize(
    ("draw", "reference"),
    [
        (lambda generator: generator.uniform(-2, 3, COUNT), stats.uniform(-2, 5)),
        (lambda generator: generator.normal(4, 0.5, COUNT), stats.norm(4, 0.5)),
        (lambda generator: generator.exponential(3, COUNT), stats.expon(0, 3)),
    ],
)
def test_distributions(draw, reference) -> None:
    values = draw(bz.random.default_rng(0))
    assert values.dtype == bz.float32
    assert stats.kstest(values.numpy(), reference.cdf).pvalue > SIGNIFICANCE


def test_parameters_broadcast() -> None:
    generator = bz.random.default_rng(0)
    values = generator.normal(np.array([0.0, 100.0]), [[1.0], [0.0], [-1.0]])
    assert (values.shape, values.dtype) == ((3, 2), bz.float64)
    assert values[1].tolist() == [0, 100] and bz.isnan(values[2]).all()
    assert set(generator.integers(1, 3, 200, endpoint=True).tolist()) == {1, 2, 3}


def test_choice() -> None:
    generator = bz.random.default_rng(0)
    chances = np.array([0.5, 0, 0.3, 0.2, 0])
    counts = np.bincount(generator.choice(5, COUNT, p=chances).numpy(), minlength=5)
    assert counts[1] == counts[4] == 0
    assert stats.chisquare(counts[chances > 0], COUNT * chances[chances > 0]).pvalue > SIGNIFICANCE
    orders = np.array([generator.choice(5, 3, False, chances).tolist() for _ in range(300)])
    assert (np.sort(orders) == [0, 2, 3]).all()
    assert stats.binomtest(int((orders[:, 0] == 0).sum()), 300).pvalue > SIGNIFICANCE
    assert sorted(generator.choice([7, 8, 9, 6], (2, 2), False).ravel().tolist()) == [6, 7, 8, 9]
    assert generator.choice(bz.ones((4, 2))).shape == (2,)
    assert generator.choice(0, 0).shape == (0,)


def test_shuffles_keep_rows_whole() -> None:
    rows = np.arange(40).reshape(20, 2).tolist()
    x, items = bz.asarray(rows), list(rows)
    generator = bz.random.default_rng(0)
    generator.shuffle(x)
    generator.shuffle(items)
    for shuffled in (x.tolist(), items, generator.permutation(rows).tolist()):
        assert shuffled != rows == sorted(shuffled)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: bz.random.normal(0, -1), ValueError, "normal: the scale cannot be negative"),
        (lambda: bz.random.uniform([0, 1], 2, 1), ValueError, "do not broadcast"),
        (lambda: bz.random.uniform(0, 1j), TypeError, "must be real"),
        (lambda: bz.random.choice(0), ValueError, "among 0 elements"),
        (lambda: bz.random.choice(2, 3, False), ValueError, "3 of 2"),
        (lambda: bz.random.choice(2, 2, False, [1, 0]), ValueError, "2 of 1"),
        (lambda: bz.random.choice(2, p=[1]), ValueError, "needs 2 probabilities"),
        (lambda: bz.random.choice(2, p=[0.5, 0.6]), ValueError, "add up to 1"),
        (lambda: bz.random.choice(2, p=[2, -1]), ValueError, "negative or NaN"),
        (lambda: bz.random.shuffle(np.arange(3)), TypeError, "brazen array"),
        (lambda: bz.random.default_rng(-1), ValueError, "seed"),
    ],
)
def test_bad_parameters(call, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        call()
