"""A program that never syncs stays in bounded memory. Each runs in a process of its own, where no
other test's arrays are alive.
"""

from targets import output_of

START = "import brazen as bz, numpy as np, pytest\n"


def test_a_long_loop_keeps_few_nodes_and_reuses_its_plan() -> None:
    script = """
x, most = bz.arange(256), 0
for step in range(100_000):
    raised = x + 4
    x = raised - 1
    most = max(most, bz.stats()["live_nodes"]) if step % 100 == 0 else most
assert most < 50_000 and bz.stats()["plan_misses"] <= 3, (most, bz.stats())
assert x.tolist() == list(range(300_000, 300_256))
"""
    output_of("-c", START + script)


def test_kept_losses_and_a_running_total_do_not_keep_their_batches() -> None:
    script = """
batch, losses, total = np.ones(2**21, np.float32), [], 0
for step in range(200):
    x = bz.asarray(batch)
    losses.append((x * step).max())
    total = total + x
assert bz.stats()["peak_bytes"] < 300 * 2**20, bz.stats()
assert [each.item() for each in losses] == list(range(200)) and total.min().item() == 200
"""
    output_of("-c", START + script)


def test_a_pairwise_state_is_stored_and_a_pairwise_step_is_not() -> None:
    script = """
points = bz.array(np.arange(500))
for _ in range(20_000):
    gaps = points[:, None] - points
    points = points + gaps[0, 0] + 1
assert bz.stats()["live_nodes"] < 60_000 and bz.stats()["peak_bytes"] < 2**20, bz.stats()
assert points[0].item() == 20_000
for _ in range(80_000):
    gaps = -gaps
assert bz.stats()["live_nodes"] < 50_000 and gaps[1, 0].item() == 1, bz.stats()
"""
    output_of("-c", START + script)


def test_a_failure_waits_for_its_own_array() -> None:
    script = """
good, bad = bz.arange(4), bz.arange(3)[bz.arange(4)]
for _ in range(20_000):
    good, bad = good + 1, bad + 1
assert bz.stats()["kernels_launched"] > 0 and good[0].item() == 20_000
pytest.raises(IndexError, bad.sync).match("index 3")
"""
    output_of("-c", START + script)


def test_a_loop_that_syncs_is_left_alone() -> None:
    script = """
x = bz.arange(9).sync()
for step in range(500):
    for _ in range(100):
        x = -x
    x.sync()
assert bz.stats()["kernels_launched"] == 501, bz.stats()
"""
    output_of("-c", START + script)


def test_a_long_program_that_repeats_is_flushed_at_the_same_ops():
    script = """
misses = []
for _ in range(7):
    x = bz.ones(4).sync()
    for _ in range(2777):
        x = x * 0.5 + 1
    assert x.tolist() == [2] * 4
    misses.append(bz.stats()["plan_misses"])
assert misses[-1] == misses[2], misses
"""
    output_of("-c", START + script)
