"""A write either takes effect as in NumPy or raises."""

import operator
from typing import Any

import numpy as np
import pytest
from comparing import NUMPY_DTYPES, assert_matches

import brazen as bz

pytestmark = pytest.mark.any_device


def test_every_name_sees_the_write_and_earlier_readers_do_not() -> None:
    x = bz.asarray([1.0, 2.0])
    alias, reader = x, x * 10
    x += 1
    assert x is alias
    assert (alias.tolist(), reader.tolist()) == ([2, 3], [10, 20])


def test_the_target_keeps_its_dtype() -> None:
    x = bz.asarray([3, 300], "float16")
    x **= 2
    x -= np.array([0.5])
    assert_matches(x, np.array([8.5, np.inf], np.float16))


@pytest.mark.parametrize("target", NUMPY_DTYPES)
def test_casting_is_same_kind(target: str) -> None:
    for other in NUMPY_DTYPES:
        x, y = bz.ones(2, target), bz.ones(2, other)
        if np.can_cast(np.result_type(target, other), target, "same_kind"):
            assert operator.iadd(x, y).dtype == target
        else:
            with pytest.raises(TypeError, match=f"in place to {target} under same_kind"):
                x += y


def test_the_target_keeps_its_shape() -> None:
    x = bz.asarray([1, 2])
    with pytest.raises(ValueError, match=r"shape \(3, 2\).* in place to shape \(2,\)"):
        x += bz.ones((3, 1), int)
    assert x.tolist() == [1, 2]


@pytest.mark.parametrize(
    "view_of",
    [
        lambda x: x[0],
        lambda x: x[x[:, 0].argmax()],
        lambda x: x[...],
        lambda x: x.T[::-1],
        lambda x: x.reshape(2, 2),
    ],
)
def test_a_view_and_its_base_see_each_other_s_writes(view_of: Any) -> None:
    def program(xp: Any) -> Any:
        x = xp.asarray([[1, 2], [3, 4]])
        view = view_of(x)
        view += 10
        x *= 2
        return x.tolist(), view.tolist()

    assert program(bz) == program(np)


def test_what_numpy_copies_can_be_written_alone() -> None:
    x = bz.asarray([1, 2])
    for separate in (x[0], x[[0, 1]], x.astype(int), +x, x.round(), x.sum(()), bz.concat([x])):
        separate += 1
    assert x.tolist() == [1, 2]


def test_an_element_is_added_to_once() -> None:
    x = bz.asarray([1, 2])
    x[0] += 5
    assert x.tolist() == [6, 2]


def test_what_numpy_gives_as_a_scalar_is_never_changed() -> None:
    x = bz.asarray([1, 2])
    for scalar in (x.sum(), x[1] + 1, x[0]):
        before, alias = scalar.item(), scalar
        scalar /= 2
        assert (alias.item(), scalar.item()) == (before, before / 2)


def test_a_0d_array_is_changed_in_place() -> None:
    total = bz.asarray([0.25, 0.75]).sum()
    weights = [bz.asarray(1.0), bz.ones(()), bz.array(total), total.copy(), total.float64()]
    for weight in weights * 2:
        weight -= 0.25
    assert [weight.item() for weight in weights] == [0.5] * 5
