"""History stays within its budget. Each program has a process, where no other arrays are alive."""

from targets import output_of

START = "import brazen as bz, numpy as np, pytest\n"


def test_steps_that_can_be_computed_again_keep_no_memory():
    script = """
start = x = bz.asarray(np.ones(2**20, np.float32))
for _ in range(20):
    x = (x * 2).sync()
assert bz.stats()["peak_bytes"] == 3 * 2**22, bz.stats()
assert bz.grad(x, start)[0].item() == 2**20
del x, start
assert bz.stats()["history_bytes"] == bz.stats()["bytes_in_use"] == 0, bz.stats()
"""
    output_of("-c", START + script)


def test_the_oldest_history_is_cut_and_the_recent_is_kept():
    script = """
bz.flags.history_budget = 100_000
start = x = bz.ones(4)
recent = []
for _ in range(2000):
    scale = bz.ones(4)
    x = (x * scale).sync()
    recent = [*recent[-19:], scale]
    assert bz.stats()["history_bytes"] < 102_000
    assert bz.grad(x, recent[0]).shape == (4,)
assert bz.grad(x, recent[0]).tolist() == [1] * 4
pytest.raises(ValueError, bz.grad, x, start).match("multiply at .* cut .*history_budget")
"""
    output_of("-c", START + script)


def test_dropped_data_past_the_budget_lasts_only_until_memory_is_next_taken():
    script = """
weight, batch = bz.ones(()), np.ones(2**25, np.float32)
for _ in range(3):
    loss = (bz.asarray(batch) * weight).mean().sync()
    assert bz.grad(loss, weight).item() == 1
assert bz.stats()["peak_bytes"] < 1.1 * batch.nbytes, bz.stats()
bz.empty_cache()
assert bz.stats()["bytes_in_use"] < 1000, bz.stats()
"""
    output_of("-c", START + script)


def test_training_that_never_syncs_converges_in_bounded_memory():
    script = """
data = np.linspace(-1, 1, 4096, dtype=np.float32)
weight, losses, most = bz.zeros(()), [], 0
for step in range(3000):
    x = bz.asarray(data)
    losses.append(bz.square(weight * x - 3 * x).mean())
    weight.update(weight - 0.01 * bz.grad(losses[-1], weight))
    most = max(most, bz.stats()["live_nodes"])
assert abs(weight.item() - 3) < 1e-3 and losses[-1].item() < 1e-6 < losses[0].item()
assert bz.stats()["plan_hits"] > 2990, bz.stats()
assert most < 80_000 and bz.stats()["history_bytes"] < 100 * 2**20, (most, bz.stats())
"""
    output_of("-c", START + script)


def test_values_kept_after_a_gradient_are_dropped_before_history_is_cut():
    script = """
start = x = bz.asarray(np.ones(2**20, np.float32))
bz.grad(x, x)
for _ in range(50):
    x = (x * 2).sync()
assert 60 * 2**20 < bz.stats()["history_bytes"] < 69 * 2**20, bz.stats()
assert bz.grad(x, start)[0].item() == 2**50
del x, start
assert bz.stats()["history_bytes"] == bz.stats()["bytes_in_use"] == 0, bz.stats()
"""
    output_of("-c", START + script)


def test_what_a_live_array_shares_is_not_charged_to_history():
    script = """
data, weight = bz.ones(20_000_000).sync(), bz.array(2.0)
y = (weight * data.detach()).max().sync()
assert bz.stats()["history_bytes"] < 10_000, bz.stats()
(weight + 1).sync()
assert bz.grad(y, weight).item() == pytest.approx(1)
"""
    output_of("-c", START + script)


def test_a_loop_that_never_ends_its_history_is_cut_between_steps():
    script = """
bz.flags.lazy_execution, bz.flags.history_budget = False, 64 << 16
for size in (1 << 16, 3 << 16):
    data, weight = np.ones(size, np.float32), bz.zeros(size)
    for _ in range(40):
        weight -= 0.25 * bz.grad(bz.square(weight * data - 1), weight)
    assert weight.min().item() == 1
"""
    output_of("-c", START + script)
