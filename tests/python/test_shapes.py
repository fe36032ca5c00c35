"""Views, and the ops that join and pad."""

import itertools

import numpy as np
import pytest
from comparing import assert_all_match, assert_matches, assert_same_programs, numbered

import brazen as bz

pytestmark = pytest.mark.any_device


@pytest.mark.parametrize("shape", [(2, 3, 4), (5, 1, 17), (2, 0, 4)])
def test_views(shape: tuple[int, ...]) -> None:
    assert_same_programs(
        [
            lambda xp, x: xp.reshape(x, (-1, shape[0])),
            lambda xp, x: x.reshape(shape[2], shape[1], shape[0]),
            lambda xp, x: x.T.reshape(-1),
            lambda xp, x: xp.permute_dims(x, (1, -1, 0)),
            lambda xp, x: xp.transpose(x),
            lambda xp, x: x.transpose(2, 0, 1),
            lambda xp, x: x.mT,
            lambda xp, x: xp.swapaxes(x, 0, -2),
            lambda xp, x: xp.broadcast_to(x[:, :1], (2, shape[0], shape[1], shape[2])),
            lambda xp, x: xp.expand_dims(x, axis=(0, -2)),
            lambda xp, x: xp.squeeze(x[:1]),
            lambda xp, x: xp.squeeze(x[:1, :, :1], axis=-1),
            lambda xp, x: xp.flip(x),
            lambda xp, x: xp.flip(x, axis=(0, 2)) * 3 + x,
        ],
        numbered(*shape),
    )


def test_views_of_a_0d_array() -> None:
    assert_same_programs(
        [
            lambda xp, x: x.T,
            lambda xp, x: x.reshape(1, -1).reshape(()),
            lambda xp, x: xp.flip(xp.squeeze(x)),
            lambda xp, x: xp.broadcast_to(x, (2, 3)),
            lambda xp, x: xp.stack([x, x + 1]),
            lambda xp, x: xp.pad(x, 2),
        ],
        np.array(5),
    )


def test_moveaxis_for_every_pair_of_moves() -> None:
    values = np.empty((2, 3, 4, 5))
    x = bz.asarray(values)
    for source, destination in itertools.product(itertools.permutations(range(4), 2), repeat=2):
        expected = np.moveaxis(values, source, destination).shape
        assert bz.moveaxis(x, source, destination).shape == expected
    assert bz.moveaxis(x, -1, 0).shape == (5, 2, 3, 4)


def test_jittor_spellings() -> None:
    x = bz.zeros((2, 3, 4))
    assert x.transpose(0, 1).shape == bz.transpose(x, 1, 0).shape == (3, 2, 4)
    assert x[0].transpose(0, 1).shape == (4, 3)
    assert x[0].transpose((0, 1)).shape == (3, 4)
    assert x.view(6, -1).shape == x.view((6, 4)).shape == (6, 4)
    assert x.permute(2, 0, 1).shape == (4, 2, 3)
    assert x.unsqueeze(-1).shape == (2, 3, 4, 1)
    assert x.sum(dim=1, keepdim=True).shape == (2, 1, 4)
    assert bz.concat([x, x], dim=2).shape == (2, 3, 8)


def test_broadcast_arrays() -> None:
    inputs = [numbered(3, 1), numbered(4, dtype="float32"), np.array(True)]
    results = bz.broadcast_arrays(*inputs)
    assert_all_match(zip(range(3), results, np.broadcast_arrays(*inputs), strict=True))


def test_one_value_read_through_several_views() -> None:
    values = numbered(19, 19)
    shared = bz.asarray(values) * 2 + 1
    expected = values * 2 + 1
    assert_matches(shared + shared.T * shared[::-1], expected + expected.T * expected[::-1])


@pytest.mark.parametrize("shape", [(2, 3), (3, 17), (0, 3)])
def test_joining_and_padding(shape: tuple[int, int]) -> None:
    assert_same_programs(
        [
            lambda xp, x: xp.concat([x, x[:0], -x]),
            lambda xp, x: xp.concat([x[:, :1], x + 1, x[:, ::-1], x, x], axis=-1),
            lambda xp, x: xp.concat([x.T, x.astype("int64"), x > 2], axis=None),
            lambda xp, x: xp.concat([x[:0].astype("int64"), x]),
            lambda xp, x: xp.stack([x, x * 2], axis=-1),
            lambda xp, x: xp.stack((x,), axis=1),
            lambda xp, x: xp.pad(x, 1),
            lambda xp, x: xp.pad(x + 1, (2, 0), constant_values=-5) * 2,
            lambda xp, x: xp.pad(x, [(0, 0), (1, 20)], constant_values=7.9)[:, ::-2],
            lambda xp, x: xp.pad(x, 0),
        ],
        numbered(*shape),
    )
