"""The tutorial, as its reader would run it."""

import re
from pathlib import Path

import pytest

import brazen as bz

TUTORIAL = Path(__file__).resolve().parents[2] / "docs/tutorial.md"


@pytest.mark.any_device
def test_the_tutorial_runs(capsys):
    program = "\n".join(re.findall(r"```python\n(.*?)```", TUTORIAL.read_text(), re.DOTALL))
    names = {}
    with bz.flag_scope():
        exec(compile(program, "tutorial.md", "exec"), names)
    assert names["by_hand"].ops == ("code",)
    assert names["by_hand"].bytes_written == names["generated"].bytes_written == 3_000_000
    assert "The code op takes" in capsys.readouterr().out
