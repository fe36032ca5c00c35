"""The package's stubs and help."""

import ast
import inspect
import runpy
from pathlib import Path

import brazen as bz

STUBS = runpy.run_path(str(Path(__file__).parents[2] / "scripts/stubs.py"))


def test_the_stub_is_current():
    written, wanted = (ast.parse(text) for text in (STUBS["STUB"].read_text(), STUBS["current"]()))
    assert ast.unparse(written) == ast.unparse(wanted), "run scripts/dev stubs"


def test_every_public_function_has_a_signature_and_help():
    functions = {
        f"{space.__name__}.{name}": member
        for space in (bz, bz.Array, bz.linalg, bz.fft, bz.nn, bz.quant)
        for name, member in vars(space).items()
        if inspect.isroutine(member) and not name.startswith("_")
    }
    assert len(functions) > 500
    assert [name for name, function in functions.items() if not function.__doc__] == []
    for function in functions.values():
        inspect.signature(function)
