"""Each schedule against PyTorch's, and resumed at every step."""

import numpy as np
import pytest
import torch

import brazen as bz
from brazen.optim import lr_scheduler

STEPS = 14
METRICS = [5, 4, 4, 4, 4, 3, 3.5, 3, 3, 3, 3, 3, 3, 3]
SCHEDULES = {
    "step": lambda m, o: m.StepLR(o, 3, 0.5),
    "multi-step": lambda m, o: m.MultiStepLR(o, [2, 5, 5]),
    "exponential": lambda m, o: m.ExponentialLR(o, 0.9),
    "constant": lambda m, o: m.ConstantLR(o, 0.25, 4),
    "linear": lambda m, o: m.LinearLR(o, 0.1, total_iters=6),
    "linear to zero": lambda m, o: m.LinearLR(o, 1.0, 0.0, 6),
    "cosine": lambda m, o: m.CosineAnnealingLR(o, 5, 0.001),
    "lambda": lambda m, o: m.LambdaLR(o, [lambda at: at / 4, lambda at: 0.9**at]),
    "one cycle": lambda m, o: m.OneCycleLR(o, [1.0, 0.5], STEPS),
    "three phases": lambda m, o: m.OneCycleLR(
        o, 1.0, epochs=2, steps_per_epoch=8, anneal_strategy="linear", three_phase=True
    ),
    "sequential": lambda m, o: m.SequentialLR(
        o, [m.LinearLR(o, 0.1, total_iters=4), m.CosineAnnealingLR(o, 10)], [4]
    ),
    "plateau": lambda m, o: m.ReduceLROnPlateau(o, patience=1, cooldown=1, min_lr=[0, 0.002]),
    "plateau of a score": lambda m, o: m.ReduceLROnPlateau(o, "max", 0.5, 2, 0.1, "abs"),
}


def new_optimizer(xp=bz, name="SGD"):
    groups = [{"params": [xp.ones(1)]}, {"params": [xp.ones(1)], "lr": 0.03}]
    return getattr(xp.optim, name)(groups, lr=0.1)


def settings(optimizer):
    return [
        (group["lr"], group["betas"][0] if "betas" in group else group["momentum"])
        for group in optimizer.param_groups
    ]


def run(schedule, steps):
    seen = []
    for step in steps:
        schedule.optimizer.step()
        schedule.step(*[METRICS[step]] * hasattr(schedule, "patience"))
        seen.append(settings(schedule.optimizer))
    return seen


@pytest.mark.parametrize("rule", ["SGD", "Adam"])
@pytest.mark.parametrize("name", SCHEDULES)
def test_schedules_match_pytorch(name, rule):
    ours = SCHEDULES[name](lr_scheduler, new_optimizer(bz, rule))
    theirs = SCHEDULES[name](torch.optim.lr_scheduler, new_optimizer(torch, rule))
    np.testing.assert_allclose(
        *([settings(each.optimizer), *run(each, range(STEPS))] for each in (ours, theirs)),
        rtol=1e-9,
        atol=1e-15,
    )


@pytest.mark.parametrize("name", SCHEDULES)
def test_schedules_resume_exactly(name, tmp_path):
    expected = run(SCHEDULES[name](lr_scheduler, new_optimizer()), range(STEPS))
    for stop in (0, 3, 4, 9):
        first = SCHEDULES[name](lr_scheduler, new_optimizer())
        run(first, range(stop))
        bz.save(first.state_dict(), tmp_path / "schedule.safetensors")
        second = SCHEDULES[name](lr_scheduler, new_optimizer())
        second.load_state_dict(bz.load(tmp_path / "schedule.safetensors"))
        assert settings(second.optimizer) == settings(first.optimizer)
        assert run(second, range(stop, STEPS)) == expected[stop:]


def test_last_epoch_resumes_from_an_optimizers_state():
    first = lr_scheduler.LambdaLR(new_optimizer(), lambda at: 0.5**at)
    run(first, range(3))
    optimizer = new_optimizer()
    with pytest.raises(ValueError, match="last_epoch needs"):
        lr_scheduler.StepLR(optimizer, 2, last_epoch=2)
    optimizer.load_state_dict(first.optimizer.state_dict())
    second = lr_scheduler.LambdaLR(optimizer, lambda at: 0.5**at, last_epoch=2)
    assert run(second, range(3, 6)) == run(first, range(3, 6))


def test_a_state_that_does_not_fit_changes_nothing():
    schedule = lr_scheduler.StepLR(new_optimizer(), 1)
    state = schedule.state_dict()
    run(schedule, range(2))
    before = schedule.state_dict()
    for bad, message in [
        (lr_scheduler.ExponentialLR(new_optimizer(), 0.5).state_dict(), "'schedule' is 'Expo"),
        (state | {"last_lr": [0.1]}, "'last_lr' is"),
        ({key: state[key] for key in state if key != "base_lrs"}, "'base_lrs' is missing"),
    ]:
        with pytest.raises(ValueError, match=message):
            schedule.load_state_dict(bad)
        assert schedule.state_dict() == before
