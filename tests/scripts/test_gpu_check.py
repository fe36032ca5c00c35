"""gpu-check must end on time and keep what it has learnt."""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

import bundle
import gpu


def test_the_deadline_ends_grandchildren_and_keeps_the_output() -> None:
    # A surviving sleep would hold the pipe open, and so the call.
    succeeded, output = gpu.outcome(
        ["sh", "-c", "echo first; sleep 600 & wait"], time.monotonic() + 2
    )
    assert (succeeded, output.split()[0]) == (False, "first")
    assert "the time is up" in output


def test_a_command_that_cannot_start_is_a_failure() -> None:
    assert gpu.outcome(["true"], time.monotonic() - 1) == (False, "not run: the time is up")
    assert gpu.outcome(["no-such-program"]) == (False, "no-such-program is missing")


def test_a_bundle_of_other_sources_is_not_current(tmp_path, monkeypatch):
    monkeypatch.setattr(bundle, "ROOT", tmp_path)
    monkeypatch.setattr(bundle, "DIGEST", tmp_path / "digest")
    (tmp_path / "jit").mkdir()
    assert not bundle.is_current()
    bundle.DIGEST.write_text(bundle.source_digest())
    assert bundle.is_current()
    (tmp_path / "jit/new.cpp").write_text("int changed;")
    assert not bundle.is_current()
