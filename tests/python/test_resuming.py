"""A run that is saved and resumed in another process."""

from pathlib import Path

import pytest
from targets import output_of

import brazen as bz

pytestmark = pytest.mark.own_tiers

# Every process starts from other weights and another random state, unless it is given a seed.
TRAINING = """
import sys, numpy as np, brazen as bz
from brazen import nn

folder, stop, start, amp_level = sys.argv[1], int(sys.argv[2]), sys.argv[3], int(sys.argv[4])
if start == "new":
    bz.seed(0)
values = np.random.default_rng(0).normal(size=(22, 6)).astype("float32")
dataset = bz.data.TensorDataset(values, values.argmax(1))
loader = bz.data.DataLoader(dataset, 8, shuffle=True)
model = nn.Sequential(nn.Linear(6, 9), nn.BatchNorm1d(9), nn.Dropout(0.3), nn.Linear(9, 6))
optimizer = bz.optim.Adam(model.parameters(), 0.01)
schedule = bz.optim.lr_scheduler.CosineAnnealingLR(optimizer, 12)
parts = {"model": model, "optimizer": optimizer, "schedule": schedule, "loader": loader}
bz.flags.amp_level = amp_level

losses = []
if start != "new":
    state = bz.load(f"{folder}/{start}")
    for name, part in parts.items():
        part.load_state_dict(state[name])
    bz.set_rng_state(state["random"])
    losses = state["losses"]

while len(losses) < stop:
    for x, y in loader:
        loss = nn.cross_entropy(model(x), y)
        optimizer.step(loss)
        schedule.step()
        losses.append(loss.item())
        if len(losses) == stop:
            break

assert np.isfinite(losses).all()
state = {name: part.state_dict() for name, part in parts.items()}
bz.save(state | {"random": bz.get_rng_state(), "losses": losses}, f"{folder}/{start}-{stop}")
"""


@pytest.mark.any_device
@pytest.mark.parametrize("amp_level", [0, 5])
def test_a_resumed_run_continues_bit_for_bit(tmp_path: Path, amp_level: int) -> None:
    script = f"import brazen; brazen.flags.use_cuda = {bz.flags.use_cuda}" + TRAINING
    # An epoch has three steps, so the run stops within one and then at the end of one.
    for start, stop in [("new", 11), ("new", 4), ("new-4", 6), ("new-4-6", 11)]:
        output_of("-c", script, str(tmp_path), str(stop), start, str(amp_level))
    assert (tmp_path / "new-4-6-11").read_bytes() == (tmp_path / "new-11").read_bytes()
