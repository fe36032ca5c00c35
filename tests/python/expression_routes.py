"""The two ways in which an elementwise op runs: as primitives, or as a compiled function."""

import pytest

import brazen as bz


def in_lambda(expression):
    """The same value, in a form that only the compiler understands."""
    return f"[&] {{ return {expression}; }}()"


both_routes = pytest.mark.parametrize("route", [str, in_lambda])


def ops_of(x):
    return [op for kernel in bz.explain(x).kernels for op in kernel.ops]


def by_number(expressions):
    """One compiled expression for all, which an argument `k` picks from."""
    cases = " ".join(f"case {number}: return {text};" for number, text in enumerate(expressions))
    return f"[&] {{ switch (k) {{ default: {cases} }} }}()"
