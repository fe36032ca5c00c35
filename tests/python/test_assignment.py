"""Assignment through views: what aliases, what it costs, and what it must leave alone."""

import numpy as np
import pytest
from comparing import assert_all_match, assert_matches, numbered
from measuring import growth, normal

import brazen as bz

any_device = pytest.mark.any_device

DERIVATIONS = [
    "x[1][::-1][1:, 2]",
    "x[None, ..., 1::2]",
    "x.T[1:].T",
    "xp.moveaxis(x, 0, -1)",
    "xp.flip(x, 1)",
    "xp.squeeze(x[:1], 0)",
    "xp.expand_dims(x, 1)",
    "x[1, 2, 3, ...]",
    "x.reshape(4, 6)[1:3]",
    "x.reshape(-1)[5:17]",
    "x[1].reshape(-1)",
    "x[:, :, ::2].reshape(-1)",
    "x[:, :, :2].reshape(6, 2)",
    "x[::-1, ::-1].reshape(6, 2, 2)",
    "x.T.reshape(2, 2, 3, 2)",
    "x[:, 1:].reshape(-1)",
    "x[:, 1:].reshape(2, -1)",
    "x.T.reshape(-1)",
    "x[np.array(1)]",
    "x[xp.argmin(x[:, 0, 0])]",
    "x[[0, 1]]",
    "x[x > 3]",
    "x[True]",
    "x[0].copy()",
    "xp.roll(x, 0)",
    "xp.take(x, 0, 0)",
    "xp.cumsum(x[:1], 0)",
    "xp.asarray(x[0])",
    "xp.array(x[0])",
]


@pytest.mark.parametrize("derivation", DERIVATIONS)
def test_what_aliases_is_what_numpy_gives_as_a_view(derivation):
    def program(xp):
        x = xp.asarray(numbered(2, 3, 4))
        derived = eval(derivation, {"np": np, "xp": xp, "x": x})
        derived[...] = 100 + numbered(*derived.shape)
        x *= 2
        return x, derived

    assert_all_match(zip(("base", "derived"), program(bz), program(np), strict=True))


@pytest.mark.parametrize("shape", [(3, 2), (1, 2), (2,)])
def test_a_broadcast_view_is_read_only_but_sees_writes(shape):
    x = bz.asarray([1, 2])
    wide = x.broadcast_to(shape)
    for view in (wide, wide.T, wide[:1]):
        for key in (..., 0, [0], view > 0):
            with pytest.raises(ValueError, match="broadcast view"):
                view[key] = 5
        with pytest.raises(ValueError, match="broadcast view"):
            view += 1
    x[0] = 7
    assert_matches(wide, np.broadcast_to([7, 2], shape))


def test_a_synced_view_still_aliases():
    x = bz.asarray(numbered(100, 100))
    column = x[:, 1].sync()
    column[2] = -1
    x[3] = -2
    assert (x[2, 1].item(), column[3].item()) == (-1, -2)


def test_update_is_seen_by_views_and_through_them():
    x = bz.zeros((2, 2))
    row = x[0]
    x.update(bz.ones((2, 2)))
    x[1].update(row * 3)
    assert (row.tolist(), x.tolist()) == ([1, 1], [[1, 1], [3, 3]])


def test_overlapping_sides_read_the_old_values():
    def program(xp):
        x = xp.asarray(numbered(100, 100))
        x[1:] = x[:-1]
        x[:, :10] += x[:, 5:15]
        x[...] = x.T
        x[0] = x[0, ::-1]
        x[:, 3] = x[3]
        x[5:9, 5:9] = x[5:9, 5:9].T
        return x

    assert_matches(program(bz), program(np))


def test_values_broadcast_and_are_cast_as_in_numpy():
    def program(xp):
        x = xp.zeros((4, 3), "int32")
        x[0] = xp.asarray([[[1, 2, 3]]])
        x[1] = -2.75
        x[2:] = xp.asarray([[1.5], [-7.5]])
        x[3, 1] = True
        return x

    assert_matches(program(bz), program(np))


def interior(x):
    x[1:-1, 1:-1] = x[2:, 1:-1] + x[:-2, 1:-1]


def border(x):
    x[0] = x[-1] = 0
    x[:, 0] = x[:, -1] = 1


def planes(x):
    for plane in range(len(x)):
        x[plane] *= plane + 2


def channels(x):
    for channel in range(x.shape[-1]):
        x[..., channel] += channel


@any_device
@pytest.mark.parametrize(
    ("write", "shape"),
    [(interior, (70, 90)), (border, (70, 90)), (planes, (3, 4100)), (channels, (64, 65, 3))],
)
def test_writes_fuse_with_their_neighbours(write, shape):
    expected = normal(*shape)
    stored = bz.asarray(expected).sync()
    with growth() as recording:
        x = stored * 2
        write(x)
        y = x + 1
    with growth() as running:
        y.sync()
    assert (recording["kernels_launched"], running["kernels_launched"]) == (0, 1)
    expected *= 2
    write(expected)
    assert_matches(y, expected + 1)


@any_device
@pytest.mark.parametrize("key", [np.s_[7], np.s_[:, 7], np.s_[5, 5], np.s_[::100], [3, 900]])
def test_a_small_write_costs_what_it_writes(key):
    expected = normal(1000, 1000)
    x = bz.asarray(expected).sync()
    with growth() as grown:
        x[key] += 1
        kernels = bz.explain(x).kernels
        x.sync()
    assert 0 < sum(each.bytes_written for each in kernels) < expected.nbytes // 10
    assert grown["peak_bytes"] < expected.nbytes // 10
    expected[key] += 1
    assert_matches(x, expected)


def test_explain_counts_only_the_row_that_is_read():
    x = bz.ones((1000, 1000)).sync()
    x[7] += 1
    assert [each.bytes_read for each in bz.explain(x).kernels] == [4000, 4000]


@any_device
def test_a_row_loop_reuses_its_plans_and_its_memory():
    expected = normal(600, 1000)
    x = bz.asarray(expected).sync()
    with growth() as grown:
        for row in range(1, len(x)):
            x[row] = x[row - 1] * 0.99
        x.sync()
    assert grown["plan_misses"] < 10 and grown["plan_hits"] > 500
    assert grown["peak_bytes"] - grown["history_bytes"] < expected.nbytes // 10
    for row in range(1, len(x)):
        expected[row] = expected[row - 1] * np.float32(0.99)
    assert_matches(x, expected)


@any_device
def test_rows_swap_without_a_copy_of_the_array():
    expected = numbered(1000, 1000)
    x = bz.asarray(expected).sync()
    with growth() as grown:
        x[[1, 5]] = x[[5, 1]]
        x[2], x[7] = x[7].copy(), x[2].copy()
        x.sync()
    assert grown["peak_bytes"] < expected.nbytes // 10
    expected[[1, 5, 2, 7]] = expected[[5, 1, 7, 2]]
    assert_matches(x, expected)


def test_swapping_views_copies_one_row_as_in_numpy():
    x = bz.asarray([[1, 2], [3, 4]])
    x[0], x[1] = x[1], x[0]
    x[0, 0], x[0, 1] = x[0, 1], x[0, 0]
    assert x.tolist() == [[4, 3], [3, 4]]


KEEPERS = {
    "snapshot": np.asarray,
    "snapshot of a view": lambda x: x[3].data,
    "snapshot of a reshape": lambda x: x.reshape(-1).data,
    "copy": lambda x: x.copy(),
    "stored copy": lambda x: x.copy().sync(),
    "detached": lambda x: x.detach(),
    "small reader": lambda x: x[3] * 2,
    "large reader": lambda x: x * 2,
    "element": lambda x: x[3, 3],
    "selection": lambda x: x[x > 5],
    "scan": lambda x: x[3].cumsum(),
}


@pytest.mark.parametrize("keeper", KEEPERS)
def test_a_write_in_place_changes_nothing_made_before(keeper):
    host = numbered(300, 300)
    x = bz.asarray(host)
    kept = KEEPERS[keeper](x)
    x[3] = -1
    assert x.sync()[3, 3].item() == -1
    np.testing.assert_array_equal(kept, KEEPERS[keeper](bz.asarray(numbered(300, 300))))
    np.testing.assert_array_equal(host, numbered(300, 300))


def test_a_write_does_not_reach_the_array_that_was_assigned():
    source, x = bz.asarray(numbered(300, 300)), bz.zeros((300, 300), "int32")
    x[...] = source
    x.sync()[3] = -1
    x.sync()
    assert_matches(source, numbered(300, 300))


@pytest.mark.parametrize("shape", [(3, 4100), (70, 90)])
def test_writes_in_any_order_with_syncs_between(shape):
    def program(xp):
        x = xp.asarray(numbered(*shape))
        for step, row in enumerate([0, 1, 2, 2, 0, 1, 0, 2, 1] * 5):
            x[row] = x[row - 1] + step
            if xp is bz and step % 7 == 1:
                x.sync()
        return x

    assert_matches(program(bz), program(np))


def test_pending_writes_are_bounded():
    x = bz.zeros(5000, "int64").sync()
    with growth() as grown:
        for position in range(5000):
            x[position] = position
    assert grown["live_nodes"] < 200
    assert_matches(x, np.arange(5000))


def test_a_view_that_is_rebound_in_a_loop_records_no_more_on_each_turn():
    def run(x, after_each):
        rest, turned = x[:, 0], x
        for step in range(60):
            rest[0] = step
            rest = rest[::-1][1:]
            turned = turned.T
            turned[2, 1] += 1
            after_each(x)
        return x

    values = np.zeros((64, 64), np.int32)
    nodes = []

    def count_nodes(x):
        nodes.append(bz.stats()["live_nodes"])
        x.sync()

    assert_matches(run(bz.asarray(values), count_nodes), run(values.copy(), id))
    assert max(nodes[40:]) <= max(nodes[:10])


def test_ops_on_a_counted_selection_read_only_its_elements():
    x = bz.arange(100_000).float32().sync()
    few = x[x > 99_989]
    assert bz.exp(few * 0).sum().item() == 10
    few.sync()
    assert bz.explain(few * 2).kernels[0].bytes_read == 40
