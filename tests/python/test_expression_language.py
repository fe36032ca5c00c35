"""What the source of an elementwise op means. The C++ compiler is the reference for the parser."""

import random

import numpy as np
import pytest
from comparing import assert_all_match, assert_matches, edge_values
from expression_routes import by_number, in_lambda, ops_of
from measuring import normal

import brazen as bz

HELPERS = """
#include <cmath>
using namespace std;
constexpr float kTerms[] = {0.5f, -0.25f, 0.125f};
const int kCount = 3;
#define STEP 0.5
#define TWICE(a) a + a

float tag(int n) { return kTerms[n]; }
float tag(float x) { return tag(int(x > 1)) * TWICE(x); }
int unused(int n) { switch (n) { default: return 1; } }

template <typename F>
__device__ inline F horner(const F& x) {
  F total = 0;
#pragma unroll
  for (int i = kCount - 1; i >= 0; i--) total = total * x + kTerms[i];
  return total;
}

static T piecewise(T x, T edge) {
  if (x != x) return 0;  // NaN
  T size = std::abs(x), sign = 1;
  if (x < 0) {
    sign = -1;
    if (size > edge) return -edge;
    T size = 7;  /* hides the other */
    sign *= size;
  } else if (size > edge)
    size /= 2;
  int rounds = 0;
  while (rounds < 4) {
    if (size < 0.25) return rounds;
    size -= STEP;
    ++rounds;
  }
  return sign * horner(size) + tag(size);
}"""


@pytest.mark.any_device
def test_helper_functions_become_primitives_and_mean_what_they_do_in_cpp():
    x = np.concatenate([normal(200) * 4, edge_values("float32")])
    translated = bz.elementwise("piecewise(x, edge)", "x, edge", header=HELPERS)(x, 3)
    compiled = bz.elementwise(in_lambda("piecewise(x, edge)"), "x, edge", header=HELPERS)(x, 3)
    assert "expression" not in ops_of(translated)
    assert_matches(translated, compiled.numpy())
    assert {-3, 0, 1, 2, 3} < set(translated.numpy())


def test_two_headers_may_define_the_same_names_in_one_kernel():
    first = bz.elementwise(in_lambda("f(x)"), "x", header="#define K 2\nT f(T x) { return K * x; }")
    second = bz.elementwise("f(x)", "x", header="const int K = 3;\nT f(T& x) { return K + x; }")
    assert_matches(second(first(bz.asarray([1.0, 2.0]))), np.float32([5, 7]))


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16"])
def test_small_integers_keep_their_width_only_where_that_changes_nothing(dtype):
    y = edge_values(dtype)
    x = y[:, None]
    narrow = ["x > 9 ? x * 3 + 1000 : -y", "(x < y) + (~x ^ y)"]
    wide = [
        "x + y >> 1",
        "(x + y > 100) * y",
        "(x < 40000) + (x == -1)",
        "x * y / 3",
        "int8_t(x) * 2",
    ]
    numbers = np.arange(len(narrow + wide))[:, None, None]
    expected = bz.elementwise(by_number(narrow + wide), "x, y, int k")(x, y, numbers).numpy()
    results = [bz.elementwise(text, "x, y")(x, y) for text in narrow + wide]
    assert "i32" not in bz.explain(results[: len(narrow)]).kernels[0].ir
    assert_all_match(zip(narrow + wide, results, expected, strict=True))


FUNCTIONS = {
    "fmax(x, y)": np.fmax,
    "fmin(x, y)": np.fmin,
    "fmod(x, y)": np.fmod,
    "std::max(x, y)": lambda x, y: np.where(x < y, y, x),
    "clamp(x, T(-1), 2)": lambda x, y: np.clip(x, -1, 2),
    "fdim(x, y)": lambda x, y: np.where(x <= y, 0, x - y),
    "round(x)": lambda x, y: np.copysign(np.floor(np.abs(x) + 0.5), x),
    "rint(x)": lambda x, y: np.rint(x),
    "rsqrt(x)": lambda x, y: 1 / np.sqrt(x),
    "pow(x, 2)": lambda x, y: x * x,
    "T(isnan(x) + 2 * isinf(x) + 4 * isfinite(y) + 8 * signbit(x))": lambda x, y: (
        np.isnan(x) + 2 * np.isinf(x) + 4 * np.isfinite(y) + 8 * np.signbit(x)
    ).astype(x.dtype),
    "x > 1 ? INFINITY : x < 0 ? NAN : M_PI": lambda x, y: np.select(
        [x > 1, x < 0], [np.inf, np.nan], np.pi
    ).astype(x.dtype),
}
PRIMITIVES = (
    "floor ceil trunc sqrt exp exp2 expm1 sinh cosh tanh log log2 log10 log1p asinh acosh atanh "
    "sin cos tan asin acos atan erf"
)


@pytest.mark.any_device
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_maths_functions_agree_on_both_routes(dtype):
    y = edge_values(dtype)
    x = y[:, None]
    with np.errstate(all="ignore"):
        expected = {text: function(x, y) for text, function in FUNCTIONS.items()}
    built_in = {f"{name}(x)": getattr(bz, name)(x) for name in PRIMITIVES.split()}
    built_in |= {f"{name}(x, y)": getattr(bz, name)(x, y) for name in ("hypot", "atan2")}
    built_in["T(expf(x))"] = bz.exp(bz.astype(x, "float32")).astype(dtype)
    bz.sync(list(built_in.values()))
    expected |= built_in
    numbers = np.arange(len(expected))[:, None, None]
    compiled = bz.elementwise(by_number(expected), "x, y, int k")(x, y, numbers).numpy()
    translated = [bz.elementwise(text, "x, y")(x, y) for text in expected]
    assert_all_match(zip(expected, translated, compiled, strict=True))
    for (text, values), actual in zip(expected.items(), compiled, strict=True):
        np.testing.assert_array_equal(actual, np.broadcast_to(values, actual.shape), text)


@pytest.mark.any_device
def test_functions_of_the_platform():
    op = bz.elementwise("cbrt(x) + tgamma(x) + fma(x, x, 1) + erfcf(0)", "x")
    assert_matches(op(np.float32([1, 8])), np.float32([5, 5108]), ulps=8)


ARGUMENTS = "x, float f, int i, unsigned u, int8_t c, uint64_t w, bool b"
SMALL = ["i", "c", "b", "3", "0", "0x1F", "010", "2L", "true"]
UNSIGNED = ["u", "w", "7u", "0xFFFFFFFF", "1'000ull"]
REALS = ["x", "f", "0.1", "2.5f", "1e-3", ".5", "0x1p3", "M_LN2"]


def random_integer(rng, depth):
    """With few brackets, so that precedence decides. Nothing in it overflows a signed type."""
    if depth == 0:
        return rng.choice(SMALL + UNSIGNED)
    first, second = random_integer(rng, depth - 1), random_integer(rng, depth - 1)
    symbol = rng.choice([*"+-/%&|^<>", "<=", ">=", "==", "!=", "&&", "||"])
    cast = rng.choice(["short", "unsigned char", "bool", "unsigned long", "std::uint16_t"])
    return rng.choice(
        [
            *[f"{first} {symbol} {second}"] * 4,
            f"{rng.choice('-+!~')} {first}",
            f"({cast}){first}",
            f"(short({first}) * {rng.choice(SMALL)} {rng.choice(['<<', '>>'])} 2 + b)",
            f"({random_real(rng, depth - 1)} < {first} ? {first} : {second})",
            f"max({first}, {second})",
        ]
    )


def random_real(rng, depth):
    if depth == 0:
        return rng.choice(REALS)
    first, second = random_real(rng, depth - 1), random_real(rng, depth - 1)
    whole = random_integer(rng, depth - 1)
    return rng.choice(
        [
            *[f"{first} {rng.choice('+-*/')} {second}"] * 2,
            f"({whole}) {rng.choice('+-*/')} {first}",
            f"- {first}",
            f"({whole} ? {first} : b ? {whole} : {second})",
            f"{rng.choice(['sqrt', 'tanh', 'fabs', 'floorf'])}({rng.choice([first, whole])})",
            f"static_cast<float>({whole})",
        ]
    )


@pytest.mark.parametrize(("seed", "result"), list(enumerate(["float", "double", "long"] * 2)))
def test_random_expressions_mean_what_they_do_in_cpp(seed, result):
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    make = random_integer if result == "long" else random_real
    texts = [f"{result}({make(rng, rng.randint(2, 4))})" for _ in range(24)]
    values = [normal(64, seed=seed), normal(64, seed=99), *numbers.integers(-9, 9, (5, 64))]
    operands = [bz.asarray(each) for each in values]
    dtype = {"float": "float32", "double": "float64", "long": "int64"}[result]
    compiled = bz.elementwise(by_number(texts), ARGUMENTS + ", int k", dtype=dtype)
    expected = compiled(*operands, bz.arange(len(texts))[:, None]).numpy()
    ops = [bz.elementwise(text, ARGUMENTS, dtype=dtype) for text in texts]
    translated = [op(*operands) for op in ops]
    assert "expression" not in ops_of(translated)
    assert_all_match(zip(texts, translated, expected, strict=True))
