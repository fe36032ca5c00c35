"""The random-program tester must itself notice a fault, and make it readable."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from random_programs import model, writes
from random_programs.check import first_failure
from random_programs.generate import generate
from random_programs.program import source_of
from random_programs.shrink import shrink
from targets import output_of

import brazen as bz


def test_programs_depend_only_on_their_seed() -> None:
    script = "from random_programs.generate import generate; print(generate(7, 2))"
    assert output_of("-c", script).strip() == str(generate(7, 2))
    assert generate(7, 2) != generate(7, 3)


def test_a_planted_fault_is_found_and_shrunk(monkeypatch: pytest.MonkeyPatch) -> None:
    faulty = vars(model.NAMESPACE) | {"subtract": model.NAMESPACE.add}
    monkeypatch.setattr(model, "NAMESPACE", SimpleNamespace(**faulty))
    seed = next(seed for seed in range(100) if "subtract" in generate(seed).body_source())
    programs = [generate(seed, variation) for variation in range(3)]
    failure = first_failure(programs)
    assert failure is not None
    assert failure.kind == "unfused differs from NumPy"

    (program,), _ = shrink(programs, failure, first_failure)
    (statement,) = (each for each in program.statements if not each.is_input)
    assert "subtract" in statement.expression
    output_of("-c", source_of([program]))


def test_the_model_is_as_strict_as_the_contract() -> None:
    x = model.Value(np.array([0.5, -0.0], np.float32), "float32")
    product, sine = model.NAMESPACE.multiply(x, 1.0), model.NAMESPACE.sin(x)
    assert not product.accepts(np.array([np.nextafter(x.values[0], 1), 0.0], np.float32)).any()
    nearest = sine.values.astype(np.float32).view(np.int32)
    assert sine.accepts((nearest + 3).view(np.float32)).all()
    assert not sine.accepts((nearest + 5).view(np.float32)).any()


def test_writes_views_and_gradients() -> None:
    reached: Counter[str] = Counter()
    for seed in range(6):
        assert writes.first_failure(writes.generate(seed), reached) is None, f"seed {seed}"
    assert set(reached) == {"put", "where"}


def test_a_lost_write_is_found_and_shrunk(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(bz, "add_at", lambda *_: None)
    lines = ["v0 = run.input((3,), 0)", "v0[0] = 1", "xp.add_at(v0, [1], 1)", "run.look(v0)"]
    monkeypatch.setattr(np, "add_at", np.add.at, raising=False)
    failure = writes.first_failure(lines)
    assert failure is not None
    assert failure.kind == "a value differs from NumPy"
    assert writes.shrink(lines, failure)[0] == [lines[0], *lines[2:]]
