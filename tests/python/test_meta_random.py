"""Random index expressions, well formed and not, against a reference."""

import random

import index_expressions as reference
import numpy as np
import pytest
from comparing import assert_all_match, numbered

import brazen as bz

OPS = ("add", "multiply", "maximum", "minimum")
EXTRA = np.array([3, -2, 0, 7, 1], np.int32)


def some_shape(chance, ranks, extents):
    return tuple(chance.choice(extents) for _ in range(chance.choice(ranks)))


@pytest.mark.any_device
def test_expressions_mean_what_they_do_in_c():
    chance = random.Random(0)
    x, y = numbered(64), (4, 5)
    cases = []
    for _ in range(80):
        expression = reference.any_expression(chance, 4, x.shape, y, EXTRA)
        # The low bits show what an index out of range would hide.
        index = reference.infix(expression, "&", reference.number(63))
        for each in (index, expression) if chance.randrange(3) == 0 else (index,):
            actual = bz.reindex(x, y, [each.text], -1, extras=[EXTRA])
            cases.append((each.text, actual, reference.reindex(x, y, [each.value], -1)))
    assert_all_match(cases)


@pytest.mark.any_device
@pytest.mark.parametrize("seed", range(2))
def test_nearly_affine_maps_read_reduce_and_pass_gradients(seed):
    chance = random.Random(seed)
    for _ in range(4):
        cases = []
        for op in OPS:
            x_shape = some_shape(chance, [1, 2, 2, 3], [1, 4, 5, 9, 20])
            y_shape = some_shape(chance, [1, 2, 3, 4], [1, 2, 3, 4, 6, 7])
            indexes = reference.nearly_affine(chance, x_shape, y_shape)
            texts, values = [each.text for each in indexes], [each.value for each in indexes]
            label = (x_shape, y_shape, texts, op)
            x, y = numbered(*x_shape, dtype="float64"), numbered(*y_shape) % 7 + 1
            source = bz.asarray(x)
            read = source.reindex(y_shape, texts, -1)
            added = reference.reindex_reduce(y.astype("float64"), "add", x_shape, values)
            with np.errstate(over="ignore"):
                reduced = reference.reindex_reduce(y, op, x_shape, values)
            cases += [
                (label, read, reference.reindex(x, y_shape, values, -1)),
                (label, bz.grad(read * bz.asarray(y), source), added),
                (label, bz.reindex_reduce(y, op, x_shape, texts), reduced),
            ]
        assert_all_match(cases)


def test_damaged_expressions_are_recorded_or_refused_with_a_position():
    chance = random.Random(0)
    x, extra = bz.zeros(8), bz.asarray(EXTRA)
    pieces = [*"()?:,@ei019x+-*/%<>=!&|~^. \0\n#é", "@e0(", "xshape", "9" * 20, "<<62", "/0"]
    outcomes = {"recorded": 0, "refused": 0}
    for _ in range(6000):
        text = reference.any_expression(chance, 3, (8,), (4, 5), EXTRA).text
        for _ in range(chance.choice([1, 1, 1, 3])):
            start = chance.randint(0, len(text))
            text = text[:start] + chance.choice(["", *pieces]) + text[start + chance.randrange(3) :]
        try:
            assert x.reindex((4, 5), [text], extras=[extra]).shape == (4, 5)
            outcomes["recorded"] += 1
        except ValueError as error:
            assert str(error).startswith(("reindex: at column ", "reindex: at the end ")), text
            outcomes["refused"] += 1
        except IndexError as error:
            assert "@e0" in text, error
    assert min(outcomes.values()) > 500
