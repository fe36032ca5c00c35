from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pytest

import brazen as bz


def recorded_float() -> str:
    """What the runtime acts on, which must be what bz.flags shows."""
    dtype = bz.zeros(1).dtype
    assert bz.flags.default_float is dtype
    return dtype.name


@pytest.mark.own_tiers
def test_defaults() -> None:
    assert repr(bz.flags) == (
        "Flags(lazy_execution=True, no_fuse=False, tier='auto', default_float=brazen.float32, "
        "use_cuda=False, device_id=0, "
        "no_grad=False, allow_tf32=False, history_budget=None, amp_reg=0, amp_level=0, "
        "check_nan=False, check_bounds=False)"
    )


@pytest.mark.own_tiers
def test_scopes_nest_and_survive_exceptions() -> None:
    with bz.flag_scope(default_float="float64", tier="compiled"):
        with pytest.raises(KeyError), bz.flag_scope(default_float=bz.float16):
            assert (recorded_float(), bz.flags.tier) == ("float16", "compiled")
            raise KeyError
        assert recorded_float() == "float64"
    assert (recorded_float(), bz.flags.tier) == ("float32", "auto")


def test_scopes_may_end_out_of_order() -> None:
    first, second = bz.flag_scope(default_float="float64"), bz.flag_scope(no_fuse=1)
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert (recorded_float(), bz.flags.no_fuse) == ("float32", True)
    second.__exit__(None, None, None)
    assert not bz.flags.no_fuse


def test_scopes_are_per_thread_and_settings_outside_them_are_not() -> None:
    with ThreadPoolExecutor(1) as pool:
        with bz.flag_scope():
            bz.flags.default_float = bz.float16
            assert (recorded_float(), pool.submit(recorded_float).result()) == (
                "float16",
                "float32",
            )
        assert recorded_float() == "float32"
        bz.flags.default_float = bz.float64
        try:
            assert pool.submit(recorded_float).result() == "float64"
        finally:
            bz.flags.default_float = bz.float32


def test_a_scope_decorates_a_function() -> None:
    decorated = bz.flag_scope(default_float="float64")(recorded_float)
    assert [decorated(), decorated(), recorded_float()] == ["float64", "float64", "float32"]


@pytest.mark.parametrize(
    ("name", "value", "error", "message"),
    [
        ("fuse", 1, AttributeError, "the flags are lazy_execution, no_fuse, tier, default_float"),
        ("tier", "fast", ValueError, "use one of 'auto', 'compiled', 'interpreted'"),
        ("no_fuse", "yes", ValueError, "use one of 0, 1"),
        ("lazy_execution", [], ValueError, "use one of 0, 1"),
        ("default_float", "int32", ValueError, "use one of 'float16', 'bfloat16', 'float32'"),
        ("default_float", float, ValueError, "use one of"),
        ("amp", 1, AttributeError, "check_nan, check_bounds, auto_mixed_precision_level"),
        ("amp_reg", 32, ValueError, "use a sum of some of 1, 2, 4, 8 and 16"),
        ("amp_reg", 2.5, ValueError, "use a sum of some of 1, 2, 4, 8 and 16"),
        ("amp_level", -1, ValueError, "use one of 0, 1, 2, 3, 4, 5, 6"),
        ("auto_mixed_precision_level", 7, ValueError, "use one of 0, 1, 2, 3, 4, 5, 6"),
        ("check_nan", "on", ValueError, "use one of 0, 1"),
    ],
)
def test_bad_flags(name: str, value: Any, error: type[Exception], message: str) -> None:
    before = repr(bz.flags)
    with pytest.raises(error, match=message):
        setattr(bz.flags, name, value)
    with pytest.raises(error, match=message), bz.flag_scope(**{name: value}):
        pass
    assert repr(bz.flags) == before


def test_no_fuse_is_read_when_an_op_is_recorded() -> None:
    x = bz.asarray([1.0, 2.0])
    fused = x * 2 + 1
    with bz.flag_scope(no_fuse=True):
        unfused = x * 2 + 1
        assert len(bz.explain(fused).kernels) == 1
    assert len(bz.explain(unfused).kernels) == 2
    assert unfused.tolist() == fused.tolist() == [3, 5]


def test_eager_execution_evaluates_each_call() -> None:
    x = bz.asarray([1.0, 2.0])
    with bz.flag_scope(lazy_execution=0):
        x *= 2
        results = [x + 1, bz.softmax(x), x[::-1], bz.ones(2), bz.pad(x, 1)]
        with pytest.raises(MemoryError):
            bz.ones(2**56)
    assert not bz.explain(x, results).kernels
