"""gpu-check must end on time and keep what it has learnt."""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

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
