"""The inspection API, device= and out=, and the spellings of NumPy and Jittor."""

import itertools

import numpy as np
import pytest
from comparing import NUMPY_DTYPES, assert_matches, assert_same_programs, numbered

import brazen as bz
from brazen import _aliases

INFO = bz.__array_namespace_info__()


def test_the_namespace() -> None:
    x = bz.ones(1)
    assert x.__array_namespace__() is x.__array_namespace__(api_version="2023.12") is bz
    assert bz.__array_api_version__ == "2025.12"
    with pytest.raises(ValueError, match="api_version"):
        x.__array_namespace__(api_version="2020.01")


@pytest.mark.any_device
def test_inspection() -> None:
    assert INFO.default_device() == bz.ones(1).device
    assert {"cpu", INFO.default_device()} <= set(INFO.devices())
    assert list(INFO.dtypes()) == list(np.__array_namespace_info__().dtypes())
    assert list(INFO.dtypes(kind=("bool", "real floating"))) == ["bool", "float32", "float64"]
    with bz.flag_scope(default_float="float64"):
        assert INFO.default_dtypes(device="cpu")["complex floating"] is bz.complex128
    rank = INFO.capabilities()["max dimensions"]
    assert bz.ones((1,) * rank).ndim == rank
    with pytest.raises(ValueError, match="axes"):
        bz.ones((1,) * (rank + 1))


@pytest.mark.any_device
def test_device_arguments() -> None:
    x = bz.arange(2)
    for device in INFO.devices():
        made = [
            bz.zeros(2, device=device),
            bz.full(2, [0.0, 0.0], device=device),
            bz.arange(1, device=device),
            bz.eye(1, k=1, device=device),
            bz.linspace(0, 0, 2, device=device),
            bz.zeros_like(x, device=device),
            bz.astype(x * 0, bz.int8, device=device),
            (x * 0).to_device(device, stream=None),
        ]
        assert [((y + 1).device, bool(y.any())) for y in made] == [(device, False)] * len(made)
        assert made[1].dtype == bz.float32
    assert bz.astype(x, x.dtype, copy=False, device=x.device) is x
    with pytest.raises(ValueError, match="not a device"):
        bz.ones(1, device="tpu")
    with pytest.raises(ValueError, match="stream"):
        x.to_device("cpu", stream=1)


def test_questions_about_dtypes() -> None:
    names = (*NUMPY_DTYPES, "complex64", "complex128")
    for source, target in itertools.product(names, repeat=2):
        assert bz.can_cast(bz.ones(1, source), target) is np.can_cast(source, target)
    for name, kind in itertools.product(names, ["integral", "numeric", ("bool", "real floating")]):
        assert bz.isdtype(getattr(bz, name), kind) is np.isdtype(np.dtype(name), kind)
    assert [name for name in names if bz.can_cast(name, bz.bfloat16)] == ["bool", "int8", "uint8"]
    assert bz.can_cast(bz.bfloat16, bz.float32) and not bz.can_cast(bz.bfloat16, bz.float16)
    assert bz.isdtype(bz.int8, (bz.int8, "bool")) and not bz.isdtype(bz.int8, bz.int16)
    assert bz.issubdtype(bz.bfloat16, bz.floating) and not bz.issubdtype(bz.int8, bz.floating)
    with pytest.raises(ValueError, match="no kind 'float'"):
        bz.isdtype(bz.float32, "float")


def run_writes(xp, x):
    assert xp.add(x, 1, out=x) is x
    xp.multiply(x[0], x[1], x[2])
    xp.negative(2, out=x[:, 3])
    xp.divide(x[0], x[1] - 5, out=x[0], where=x[1] > 5)
    xp.max(x, axis=1, out=x[:, 0])
    x.cumsum(0, out=x)
    xp.clip(x, a_min=0, a_max=50, out=x)
    xp.concatenate([x[0, 2:], x[2, :2]], out=x[1])
    xp.copyto(x, [0.1, 0.2, 0.3, 0.4], where=x > 40)
    return x


@pytest.mark.any_device
def test_out() -> None:
    values = numbered(3, 4, dtype="float64")
    x = bz.asarray(values)
    earlier = x + 0
    assert_matches(run_writes(bz, x), run_writes(np, values.copy()))
    assert_matches(earlier, values)


def test_out_is_computed_without_amp() -> None:
    x = bz.asarray([1.0001])
    with bz.flag_scope(amp_level=6):
        bz.multiply(x, 3, out=x)
    assert_matches(x, np.float32([1.0001]) * 3)


@pytest.mark.parametrize(
    ("program", "error", "message"),
    [
        (lambda x: bz.sqrt(x, out=x), TypeError, "sqrt: a float32 result cannot be written"),
        (lambda x: bz.add(x, 1, out=x[0]), ValueError, r"add: the result has shape \(2, 3\)"),
        (lambda x: bz.sum(x, 0, out=x), ValueError, r"sum: the result has shape \(3,\)"),
        (lambda x: bz.abs(x, out=np.zeros((2, 3))), TypeError, "must be a brazen array"),
        (lambda x: bz.abs(x, out=x.broadcast_to((2, 3))), ValueError, "cannot be written"),
        (lambda x: bz.flip(x, out=x), TypeError, "no parameter 'out'"),
        (lambda x: bz.add(x, 0.5, dtype=int), TypeError, "same_kind"),
        (lambda x: bz.copyto(x, 0.5), TypeError, "same_kind"),
        (lambda x: x.max(where=x > 0), ValueError, "needs an initial value"),
        (lambda x: x.sum(where=x), TypeError, "must be bool"),
        (lambda x: x.fill([1, 2, 3]), ValueError, "scalar or 0-d"),
    ],
)
def test_a_refused_call_writes_nothing(program, error: type[Exception], message: str) -> None:
    x = bz.asarray(numbered(2, 3))
    with pytest.raises(error, match=message):
        program(x)
    assert_matches(x, numbered(2, 3))


def test_options_of_reductions() -> None:
    programs = [
        lambda xp, x: x.max(1, initial=9),
        lambda xp, x: xp.amin(x[:0], axis=0, initial=3),
        lambda xp, x: x.min(where=x > 4, initial=100, keepdims=True),
        lambda xp, x: x.sum(0, where=[True, False, True, True], initial=2),
        lambda xp, x: x.prod(1, where=x > 8),
        lambda xp, x: x.mean(1, dtype="float64", where=x != 3),
        lambda xp, x: x.mean(dtype="float64"),
        lambda xp, x: x[:, :2].var(1, ddof=1, dtype="float64"),
        lambda xp, x: (x > 3).all(1, where=x % 2 == 0),
        lambda xp, x: (x > 9).any(0, where=x % 2 == 0),
        lambda xp, x: xp.multiply(x, 2**30, dtype="int64"),
    ]
    assert_same_programs(programs, numbered(3, 4))


def test_numpy_aliases_mean_what_they_do_there() -> None:
    operands = [np.array([0.25, 0.5]), np.array([2.0, 3.0])]
    names = [n for n in _aliases.__all__ if isinstance(getattr(np, n, None), np.ufunc)]
    assert "arctan2" in names
    for name in names:
        own = getattr(np, name)
        takes_floats = any(types.startswith("d") for types in own.types)
        given = operands[: own.nin] if takes_floats else [np.array([5, 2])] * own.nin
        with np.errstate(invalid="ignore"):
            assert_matches(getattr(bz.asarray(given[0]), name)(*given[1:]), own(*given), 4, name)
    for name in ("bool_", "int_", "intp", "half", "single", "double", "csingle", "cdouble"):
        assert getattr(bz, name) == np.dtype(getattr(np, name))


def test_loop_variables_index_as_integers_do() -> None:
    values = numbered(4, 2)
    x = bz.asarray(values)
    for positions in (bz.arange(4), bz.asarray([3, -4, 1], "int8"), bz.arange(4)[::-2]):
        rows = [x[position] for position in positions]
        assert_matches(bz.stack(rows), values[positions.tolist()])
    for positions in (bz.arange(5), bz.asarray([0, 4]).sync()):
        with pytest.raises(IndexError, match="index 4"):
            x[positions[-1]]  # at the call, so with no kernel


def test_sizes() -> None:
    x = bz.zeros((2, 3), bz.bfloat16)
    assert (x.itemsize, x.nbytes, x.numel(), x.dim()) == (2, 12, 6, 2)
    assert (bz.shape(x), bz.ndim([[1]]), bz.size(x), bz.size(x, -1)) == ((2, 3), 2, 6, 3)
    assert isinstance(x, bz.ndarray) and bz.isscalar(x.sum()) and not bz.isscalar(x)


def test_masked_arrays_are_numpys() -> None:
    x = bz.arange(4)
    assert bz.ma.array(x, mask=x > 1).tolist() == [0, 1, None, None]


def test_jittor_spellings() -> None:
    values = numbered(2, 3, 5)
    x = bz.asarray(values)
    pairs = [
        (x.flatten(1), values.reshape(2, 15)),
        (bz.flatten(x, end_dim=1), values.reshape(6, 5)),
        (x[:, :1].expand(4, -1, 3, -1), np.broadcast_to(values[:, :1], (4, 2, 3, 5))),
        (x.clamp(min_v=3, max_v=9), values.clip(3, 9)),
        (bz.cat([x, x], dim=1), np.concatenate([values, values], 1)),
        (x.permute(dims=(2, 0, 1)), values.transpose(2, 0, 1)),
        (x.masked_fill(x > 9, -1), np.where(values > 9, -1, values)),
        (x.repeat_interleave(2, dim=0), values.repeat(2, 0)),
        (x[0].t().long().clone(), values[0].T.astype("int64")),
        (x.float().type_as(x).view_as(x.T), values.reshape(5, 3, 2)),
        (x.unbind(1)[2], values[:, 2]),
    ]
    for number, (actual, expected) in enumerate(pairs):
        assert_matches(actual, expected, label=number)
    cuts = [x.split(2, 2), x.split([1, 4], dim=-1), bz.split(x, 4, dim=2), x.chunk(4, dim=2)]
    assert [[piece.shape[2] for piece in cut] for cut in cuts] == [
        [2, 2, 1],
        [1, 4],
        [4, 1],
        [2, 2, 1],
    ]
    for cut in cuts:
        assert_matches(bz.concat(cut, 2), values)
    with pytest.raises(TypeError, match="indexing='ij'"):
        bz.meshgrid([x[0, 0], x[0, 1]])


def test_the_repeat_method_never_guesses() -> None:
    values = numbered(2, 3)
    x = bz.asarray(values)
    for tiled in [(2, 3), (2, 1, 2), ((2, 1),)]:
        assert_matches(x.repeat(*tiled), np.tile(values, np.ravel(tiled)))
    assert_matches(x[0].repeat(2, 1), np.tile(values[0], (2, 1)))
    for repeated in [(2, 0), (2, -1), (2, None), ([1, 2, 0], 1), (np.arange(6),)]:
        assert_matches(x.repeat(*repeated), values.repeat(*repeated))
    assert_matches(x.repeat(2, axis=1), values.repeat(2, 1))
    for ambiguous in [(2,), (2, 1), ([2],)]:
        with pytest.raises(TypeError, match="different meanings"):
            x.repeat(*ambiguous)
