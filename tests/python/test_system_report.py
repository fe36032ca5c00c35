"""python -m brazen"""

from pathlib import Path

import pytest
from faulty_runs import program, run
from targets import output_of, run_python

pytestmark = pytest.mark.own_tiers


def report(**settings: object) -> dict[str, str]:
    lines = output_of("-m", "brazen", **settings).splitlines()
    return {line[:17].strip(): line[17:] for line in lines}


def test_it_reports_the_settings_in_force(tmp_path: Path) -> None:
    facts = report(cxx="clang++", isa="baseline", num_threads=3, cache_dir=tmp_path)
    assert "clang version" in facts["compiler"]
    assert facts["instruction set"].startswith("baseline, of baseline")
    assert (facts["threads"], facts["OpenBLAS"]) == ("3", "loaded")
    assert facts["cache"].startswith(f"{tmp_path} holds 0.0 MiB")
    assert facts["GPU"]


def test_it_reports_what_is_wrong_and_goes_on(tmp_path: Path) -> None:
    (tmp_path / "kernels-v1").mkdir()
    (tmp_path / "kernels-v1").chmod(0o777)
    facts = report(cxx=program(tmp_path / "c++", "exit 3"), num_threads="many", cache_dir=tmp_path)
    assert "status 3" in facts["compiler"]
    assert "BRAZEN_NUM_THREADS is 'many'" in facts["threads"]
    assert "only you can write" in facts["cache"]
    refused = run_python("-m", "brazen", "--clear-cache", cache_dir=tmp_path)
    assert refused.returncode == 1
    assert refused.stderr.startswith("cannot clear the kernel cache")


def test_it_clears_the_kernels_and_nothing_else(tmp_path: Path) -> None:
    (tmp_path / "notes.txt").write_text("mine")
    run("on_both_tiers()", cache_dir=tmp_path)
    assert len([path for path in tmp_path.rglob("*") if path.is_file()]) > 1
    assert output_of("-m", "brazen", "--clear-cache", cache_dir=tmp_path).startswith("removed")
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["notes.txt"]
