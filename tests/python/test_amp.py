import numpy as np
import pytest
from comparing import assert_matches
from measuring import normal

import brazen as bz

pytestmark = pytest.mark.any_device

F16, F32 = "float16", "float32"
# f16 + f16, f32 + f32, a sum of f16, exp of f16, new data
TABLE = {
    0: (F16, F32, F32, F32, F32),
    1: (F32, F32, F32, F32, F32),
    2: (F16, F16, F32, F32, F32),
    2 + 4: (F16, F16, F16, F32, F32),
    2 + 8: (F16, F16, F32, F16, F32),
    2 + 16: (F16, F16, F32, F32, F16),
    4 + 8: (F16, F32, F16, F16, F32),
    16: (F16, F32, F32, F32, F32),
    31: (F32, F32, F32, F32, F32),
}


def dtypes(*arrays):
    return {array.dtype.name for array in arrays}


def plain(x):
    arithmetic = x + x, 2 * x, -x, +x, bz.square(x), bz.reciprocal(x), bz.tanh(x)
    return *arithmetic, bz.relu(x), x.clip(0, 1), bz.where(x > 0, x, 0)


@pytest.mark.parametrize("bits", TABLE)
def test_the_table_forward_and_backward(bits):
    half, single = bz.ones(3, F16), bz.ones(3, F32)
    with bz.flag_scope(amp_reg=bits):
        sums = half.sum(), half.mean(), half.prod(), half.var(), half.std(), half.logsumexp()
        powers = bz.exp(half), half**half, half**2
        data = bz.array([1.0]), bz.asarray(normal(2)), bz.random(2), bz.randn(2)
        columns = plain(half), plain(single), sums, powers, data
        assert [dtypes(*column) for column in columns] == [{dtype} for dtype in TABLE[bits]]
        gradients = bz.grad((half * single * 3).sum(), [half, single])
    assert_matches(gradients[0], np.full(3, 3, F16))
    assert_matches(gradients[1], np.full(3, 3, F32))


def test_levels_set_the_bits_in_scopes_that_nest():
    for level, bits in enumerate([0, 0, 0, 12, 2, 18, 30]):
        with bz.flag_scope(auto_mixed_precision_level=level):
            assert (bz.flags.amp_reg, bz.flags.amp_level) == (bits, level)
    x = bz.ones(2)
    with bz.flag_scope(amp_level=5):
        with pytest.raises(KeyError), bz.flag_scope(amp_reg=0):
            assert (x + x).dtype == F32
            raise KeyError
        assert ((x + x).dtype, bz.flags.auto_mixed_precision_level) == (F16, 5)
        bz.flags.amp_level = 0
        assert (x + x).dtype == F32
    with pytest.raises(ValueError, match="both 18 and 2"), bz.flag_scope(amp_level=5, amp_reg=2):
        pass


def test_what_amp_leaves_alone():
    single, double, whole = bz.ones((2, 2)), bz.ones(2, "float64"), bz.arange(2)
    with bz.flag_scope(amp_level=6):
        assert dtypes(*plain(double), double.sum(), bz.array(np.ones(1))) == {"float64"}
        assert dtypes(whole + whole, whole.sum(), bz.array([1])) == {"int64"}
        moved = single.T, single[0], single[whole], single.copy(), bz.concat([single, single])
        named = whole.astype(F32), single.sum(dtype=F32), bz.array([1.0], F32), bz.rand(dtype=F32)
        others = bz.asarray(single), bz.zeros(1), single.max(), bz.softmax(single)
        assert dtypes(*moved, *named, *others, bz.nextafter(single, 2)) == {F32}


@pytest.mark.parametrize("other", [F16, F32, "bfloat16"])
def test_bfloat16_stays_if_an_operand_has_it(other):
    x, y = bz.ones(2, "bfloat16"), bz.ones(2, other)
    with bz.flag_scope(amp_level=6):
        assert dtypes(x + y, y**x, x.sum(), bz.where(x > 0, y, x)) == {"bfloat16"}


def test_only_the_result_is_rounded():
    values = normal(100) * np.float32(1e6)
    large, many = bz.asarray(values), bz.ones(5000, F16)
    with bz.flag_scope(amp_level=6):
        assert_matches(large * 1e-6, (values * np.float32(1e-6)).astype(F16))
        assert (many.sum().item(), (many * 100).mean().item()) == (5000, 100)
        assert bz.rand(100_000).max().item() < 1


def test_bit_1_computes_in_float32():
    x = bz.full(1, 300, F16)
    with bz.flag_scope(amp_reg=1):
        assert (x * x).item() == bz.square(x).item() == 90_000
        assert bz.explain(x * 2).kernels[0].ops.count("amp_cast") == 1


@pytest.mark.parametrize("bits", [1, 30])
def test_comparisons_stay_right(bits):
    values = np.array([1.0001, 1.0002], F32)
    x, tenth = bz.asarray(values), bz.full(1, 0.1, F16)
    with bz.flag_scope(amp_reg=bits):
        assert (x[0] < x[1]).item() and (x == values).all().item() and (tenth == 0.1).item()
        assert (x == x.min()).tolist() == [True, False]


def test_explain_shows_the_casts_and_they_fuse_away():
    x = bz.asarray(normal(1000))
    with bz.flag_scope(amp_level=5):
        (kernel,) = bz.explain((x * x).astype(F32) + 1).kernels
    assert kernel.ops == ("multiply", "amp_cast", "cast", "add", "amp_cast")
    assert (kernel.bytes_read, kernel.bytes_written) == (4000, 2000)


def shared_step(g):
    scaled = g * 1e-3
    return scaled * scaled + scaled


def stepped(**flags):
    """Weights after each of several spellings of a step."""
    g, half = bz.asarray(normal(50) * np.float32(1e-3)), bz.asarray(normal(50), F16)
    counts = bz.arange(3001, 3051)
    w = [bz.asarray(normal(50, seed=1) * np.float32(1e-6)) for _ in range(7)]
    w.append(w[0].sum())
    with bz.flag_scope(**flags):
        w[0] -= 1e-4 * g
        w[1] -= 1e-4 * (g + 0.01 * w[1]) / (bz.sqrt(g**2) + 1e-4)
        w[2] += bz.where(g * 1e-6 > 0, bz.clip(g * 0.1, -1e-9, 1e-5), 0.3) * counts * half
        w[3] *= shared_step(g)
        w[4].update(w[4] - 1e-4 * g)
        w[5] -= half * 0.1
        w[6] -= 1e-4 * normal(50)
        w[7] -= 1e-4 * g[0]
    bz.sync(w)
    return w


@pytest.mark.parametrize(
    "flags",
    [
        *({"amp_level": level} for level in range(3, 7)),
        {"amp_level": 6, "no_grad": True, "lazy_execution": False},
        {"amp_level": 6, "no_grad": True, "check_nan": True},
    ],
    ids=str,
)
def test_an_assignment_gives_the_bits_that_it_would_without_amp(flags):
    for number, (actual, expected) in enumerate(zip(stepped(**flags), stepped(), strict=True)):
        assert_matches(actual, expected, label=number)


def test_an_array_with_a_name_has_one_value():
    x, total, doubled = bz.asarray(normal(50)), bz.zeros(50), bz.zeros(50)
    with bz.flag_scope(amp_level=5):
        named = x * 0.1
        total += named
        doubled += named * 2
    assert_matches(total, named.astype(F32))
    assert_matches(doubled, named.astype(F32) * 2)


def test_gradients_pass_through_an_unrounded_assignment():
    x, total = bz.asarray(normal(5)), bz.zeros(5)
    with bz.flag_scope(amp_level=5):
        total += bz.no_grad()(lambda: x * 2)() + x * 1e-9
    assert_matches(bz.grad(total, x), np.full(5, 1e-9, F32))


def test_writes_at_indices_lose_nothing():
    g, indices = bz.asarray([1e-4, 2e-4]), bz.asarray([1, 0])
    added, put = bz.zeros(2), bz.zeros(2)
    with bz.flag_scope(amp_level=5):
        bz.add_at(added, indices, 1e-4 * g)
        bz.put_along_axis(put, indices, 1e-4 * g, 0)
    assert added.tolist() == put.tolist() == (1e-4 * g).tolist()[::-1]
