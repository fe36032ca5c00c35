"""brazen.linalg against NumPy, and by the identities that define each result."""

import threading

import numpy as np
import pytest
from faulty_runs import run

import brazen as bz
from brazen import linalg

DTYPES = ("float32", "float64", "complex64", "complex128")
# On either side of each change of algorithm.
ORDERS = (1, 2, 3, 4, 5, 10, 11, 17, 70)
SHAPES = ((1, 1), (3, 3), (2, 5, 3), (2, 3, 5), (1, 4), (4, 1), (30, 26), (150, 40), (40, 150))


def normal(shape, dtype="float64", seed=0):
    real, imag = np.random.default_rng(seed).standard_normal((2, *shape))
    return (real + 1j * imag if dtype.startswith("complex") else real).astype(dtype)


def adjoint(x):
    return np.conj(np.swapaxes(x, -1, -2))


def regular(shape, dtype="float64"):
    """Well conditioned, and yet in need of row exchanges."""
    order = shape[-1]
    return (np.linalg.qr(normal(shape, dtype)).Q * np.linspace(0.7, 1.4, order)).astype(dtype)


def positive(shape, dtype="float64"):
    x = regular(shape, dtype)
    return x @ adjoint(x)


def assert_close(actual, expected, dtype=None, terms=50):
    """To within so many roundings of the largest element."""
    values, expected = np.asarray(actual), np.asarray(expected)
    assert (values.shape, values.dtype) == (expected.shape, dtype or expected.dtype)
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    tolerance = terms * np.finfo(values.dtype).eps * scale
    np.testing.assert_allclose(values, expected, rtol=0, atol=tolerance)


def assert_orthonormal(columns):
    identity = np.eye(columns.shape[-1], dtype=columns.dtype)
    product = adjoint(columns) @ columns
    assert_close(product, np.broadcast_to(identity, product.shape))


def check_inverses(x):
    terms = 30 + 2 * x.shape[-1]  # the error of an LU factorisation grows with the order
    for right in normal(x.shape[-1:], x.dtype.name), normal((x.shape[-1], 3), x.dtype.name):
        assert_close(linalg.solve(x, right), np.linalg.solve(x, right), terms=terms)
    assert_close(linalg.inv(x), np.linalg.inv(x), terms=terms)
    assert_close(linalg.det(x), np.linalg.det(x), terms=terms)
    sign, logarithm = linalg.slogdet(2 * x)
    assert_close(sign, np.linalg.slogdet(2 * x).sign, terms=terms)
    assert_close(logarithm, np.linalg.slogdet(2 * x).logabsdet)


def check_hermitian(x):
    upper, lower = np.triu(x), np.tril(x)
    unread = np.triu(np.full_like(x, np.nan), 1)
    assert_close(linalg.cholesky(lower + unread), np.linalg.cholesky(x))
    assert_close(linalg.cholesky(upper, upper=True), np.linalg.cholesky(x, upper=True))
    assert_close(linalg.eigvalsh(upper, UPLO="U"), np.linalg.eigvalsh(x))
    check_eigh(x)


def check_eigh(x):
    values, vectors = map(np.asarray, linalg.eigh(x + np.triu(np.full_like(x, np.nan), 1)))
    assert_close(values, np.linalg.eigvalsh(x))
    assert_orthonormal(vectors)
    assert_close(vectors * values[..., None, :] @ adjoint(vectors), x)


def check_bases(x, is_unique=True):
    shorter = min(x.shape[-2:])
    for mode in "reduced", "complete":
        expected = np.linalg.qr(x, mode=mode)
        q, r = map(np.asarray, linalg.qr(x, mode=mode))
        assert_close(r, expected.R if is_unique else np.triu(r))
        assert q.shape == expected.Q.shape
        assert_orthonormal(q)
        assert_close(q @ r, x)
        u, s, vh = map(np.asarray, linalg.svd(x, full_matrices=mode == "complete"))
        expected = np.linalg.svd(x, full_matrices=mode == "complete")
        assert (u.shape, vh.shape) == (expected.U.shape, expected.Vh.shape)
        assert_close(s, expected.S)
        assert_orthonormal(u)
        assert_orthonormal(adjoint(vh))
        assert_close(u[..., :shorter] * s[..., None, :] @ vh[..., :shorter, :], x)
    assert_close(linalg.qr(x, mode="r"), r[..., :shorter, :])
    assert_close(linalg.svdvals(x), np.linalg.svdvals(x))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("order", ORDERS)
def test_square_matrices(order, dtype):
    check_inverses(regular((2, 3, order, order), dtype))
    check_hermitian(positive((3, order, order), dtype))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", SHAPES)
def test_any_matrices(shape, dtype):
    x = normal(shape, dtype)
    check_bases(x)
    assert_close(linalg.pinv(x), np.linalg.pinv(x))


@pytest.mark.parametrize("dtype", ["float64", "complex64"])
def test_one_matrix_on_every_thread(dtype):
    check_inverses(regular((421, 421), dtype))
    check_hermitian(positive((260, 260), dtype))
    check_bases(normal((300, 170), dtype))
    x, right = regular((200, 200), dtype), normal((200, 450), dtype)
    assert_close(linalg.solve(x, right), np.linalg.solve(x, right), terms=200)


def test_many_matrices_on_every_thread():
    check_inverses(regular((3000, 3, 3)))
    check_hermitian(positive((700, 4, 4)))
    check_bases(normal((500, 4, 3)))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("order", [2, 3, 4])
def test_large_batches_of_awkward_matrices(order, dtype):
    x = np.random.default_rng(0).integers(-1, 2, (600, order, order)).astype(dtype)
    x[:200] = normal((200, order, order)) * np.logspace(0, -12, order)
    x[200:300] = normal((100, order, 1)) * normal((100, 1, order), seed=1)
    root = np.sqrt(np.finfo(dtype).max)
    for scale in 1, 1e-20, 4 * root, 1 / root / 4:
        check_bases(x * np.array(scale, dtype), is_unique=False)
        check_eigh((x + x.mT) * np.array(scale, dtype))
    x[500, -1, 0] = np.nan
    for function in linalg.eigh, linalg.svd:
        with pytest.raises(linalg.LinAlgError, match="matrix 500 of the batch is not finite"):
            function(x)


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [((18001, 64), "float64"), ((2, 7000, 20), "complex64"), ((140000, 1), "float32")],
)
def test_very_tall_matrices(shape, dtype):
    x = normal(shape, dtype)
    for actual, expected in zip(linalg.qr(x), np.linalg.qr(x), strict=True):
        assert_close(actual, expected)
    u, s, vh = map(np.asarray, linalg.svd(x, full_matrices=False))
    assert_close(s, np.linalg.svdvals(x))
    assert_orthonormal(u)
    assert_close(u * s[..., None, :] @ vh, x)
    matrix = x.reshape(-1, shape[-1])
    right = normal((len(matrix), 2), dtype, seed=1) + matrix[:, :1]
    assert_close(linalg.lstsq(matrix, right)[0], np.linalg.lstsq(matrix, right)[0])


def test_a_tall_matrix_whose_columns_overflow():
    x = normal((600, 8)) * 1e307
    right = normal((600,)) * 1e307
    assert_close(linalg.lstsq(x, right)[0], np.linalg.lstsq(x / 1e307, right / 1e307)[0])


@pytest.mark.any_device
@pytest.mark.parametrize("dtype", DTYPES)
def test_on_any_device(dtype):
    """On a GPU, these are large enough for cuSOLVER."""
    check_inverses(regular((2, 33, 33), dtype))
    check_hermitian(positive((2, 33, 33), dtype))
    check_bases(normal((2, 40, 27), dtype))
    check_bases(normal((2, 27, 40), dtype))


@pytest.mark.emulated
def test_only_small_matrices_leave_the_gpu(monkeypatch):
    if dict(bz._core._describe_system())["cuSOLVER"] != b"loaded":
        pytest.skip("there is no stand-in for cuSOLVER")
    monkeypatch.setenv("EMULATED_LIBRARY_STATUS", "7")
    assert_close(linalg.inv(2 * np.eye(5)), np.eye(5) / 2)
    for function in linalg.inv, linalg.det, linalg.cholesky, linalg.eigh, linalg.qr, linalg.svd:
        with pytest.raises(bz.DeviceError, match=r"cusolverDnX\w+ failed on cuda:0 with status 7"):
            bz.sync(function(np.eye(33)))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(1, 1), (4, 2, 2), (3, 7, 7), (90, 90)])
def test_eig(shape, dtype):
    x = normal(shape, dtype)
    values, vectors = map(np.asarray, linalg.eig(x))
    assert values.dtype == vectors.dtype == np.result_type(dtype, np.complex64)
    assert_close(x @ vectors, vectors * values[..., None, :], terms=200)
    assert_close(np.linalg.norm(vectors, axis=-2), np.ones_like(values.real))
    expected = np.linalg.eigvals(x).astype(values.dtype)
    for found in values, np.asarray(linalg.eigvals(x)):
        nearest = np.abs(expected[..., None] - found[..., None, :]).argmin(-1)
        assert_close(np.take_along_axis(found, nearest, -1), expected, terms=200)


@pytest.mark.parametrize(
    ("batch", "right"),
    [((), (2, 3, 4, 5)), ((1, 1), (3, 4, 2)), ((2, 1), (3, 4, 2)), ((4,), (4,)), ((2,), (4, 40))],
)
def test_solve_broadcasts(batch, right):
    x, b = regular((*batch, 4, 4), "float32"), normal(right)
    assert_close(linalg.solve(x, b), np.linalg.solve(x, b))


def test_named_results():
    x = bz.eye(2)
    assert linalg.eig(x)._fields == linalg.eigh(x)._fields == ("eigenvalues", "eigenvectors")
    assert linalg.qr(x)._fields == ("Q", "R")
    assert linalg.svd(x)._fields == ("U", "S", "Vh")
    assert linalg.slogdet(x)._fields == ("sign", "logabsdet")


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "bfloat16"])
def test_other_dtypes_convert(dtype):
    values = np.array([[1.0, 1, 0], [0, 1, 1], [1, 0, 1]])
    x = bz.asarray(values).astype(dtype)
    assert_close(linalg.inv(x), np.linalg.inv(values), "float32")
    assert_close(linalg.svd(x).S, np.linalg.svdvals(values), "float32")
    assert linalg.eigvals(x).dtype == bz.complex64


def test_integers_are_worked_on_in_float64():
    x = bz.asarray([[10**8 + 1, 10**8], [1, 1]])
    assert float(linalg.det(x)) == pytest.approx(1, rel=1e-6)
    with bz.flag_scope(default_float="float64"):
        assert linalg.det(x).dtype == bz.float64


@pytest.mark.parametrize(
    "shape", [(0, 0), (0, 3, 3), (2, 0, 0), (0, 3), (3, 0), (2, 3, 0), (30, 0)]
)
def test_empty_matrices(shape):
    x = np.zeros(shape)
    check_bases(x)
    assert_close(linalg.pinv(x), np.linalg.pinv(x))
    assert np.array_equal(linalg.matrix_rank(x), np.zeros(shape[:-2]))
    assert_close(linalg.matrix_norm(x, ord=2), np.zeros(shape[:-2]))
    if shape[-1] == shape[-2]:
        check_inverses(x)
        check_hermitian(x)
        assert linalg.eig(x).eigenvectors.shape == shape


@pytest.mark.any_device
def test_determinants_at_the_edges():
    for order in 4, 40:
        x = np.diag(np.repeat([1e200, 1e-200], order // 2))
        assert float(linalg.det(x)) == pytest.approx(1)
        assert float(linalg.det(1e100 * np.eye(order))) == np.inf
        logarithm = linalg.slogdet(1e-100 * np.eye(order)).logabsdet
        assert float(logarithm) == pytest.approx(order * np.log(1e-100))
        assert list(map(float, linalg.slogdet(np.ones((order, order))))) == [0, -np.inf]
        x[1, 1] = np.nan
        assert np.isnan(float(linalg.det(x)))
    assert str(float(linalg.det([[1.0, 2], [2, 4]]))) == "0.0"


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize(
    ("shape", "right"),
    [((9, 4), (9,)), ((9, 4), (9, 2)), ((4, 9), (4, 2)), ((200, 30), (200, 2)), ((3, 2), (3, 0))],
)
def test_lstsq(shape, right, dtype):
    x, b = normal(shape, dtype), normal(right, dtype, seed=1)
    deficient = np.concatenate([x, x[:, :1]], axis=1)
    for matrix, rcond in (x, None), (deficient, 1e-4), (x, 0.5), (x[:, :0], None):
        solution, residuals, rank, values = linalg.lstsq(matrix, b, rcond)
        expected = np.linalg.lstsq(matrix, b, rcond)
        assert_close(solution, expected[0], terms=500)
        assert_close(residuals, expected[1], terms=500)
        assert int(rank) == expected[2]
        assert_close(values, expected[3])


def test_ranks_and_their_bounds():
    x = np.stack([np.diag([4.0, 1, 1e-3, 0]), np.diag([1.0, 1, 0.3, 1e-20])])
    for bounds in {}, {"rtol": 0.01}, {"rtol": np.array([1e-5, 0.5])}:
        assert np.array_equal(linalg.matrix_rank(x, **bounds), np.linalg.matrix_rank(x, **bounds))
        assert_close(linalg.pinv(x, **bounds), np.linalg.pinv(x, **bounds))
    assert linalg.matrix_rank(x, tol=2).numpy().tolist() == [1, 0]
    assert int(linalg.matrix_rank([0, 3])) == 1


@pytest.mark.parametrize("n", [0, 1, 2, 5, 8, -1, -3])
def test_matrix_power(n):
    x = regular((2, 3, 3))
    assert_close(linalg.matrix_power(x, n), np.linalg.matrix_power(x, n))
    whole = np.array([[1, 1], [1, 0]])
    if n >= 0:
        power = linalg.matrix_power(whole, 11 * n).numpy()
        np.testing.assert_array_equal(power, np.linalg.matrix_power(whole, 11 * n), strict=True)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_norms(dtype):
    x = normal((3, 4, 5), dtype)
    x[0, 0, 0] = 0
    for order in 2, 1, 0, 3, 0.5, -1, np.inf, -np.inf:
        for options in {}, {"axis": (2, 0), "keepdims": True}:
            with np.errstate(divide="ignore"):
                expected = np.linalg.vector_norm(x, ord=order, **options)
            assert_close(linalg.vector_norm(x, ord=order, **options), expected)
    for order in "fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf:
        assert_close(linalg.matrix_norm(x, ord=order), np.linalg.matrix_norm(x, ord=order))
        assert_close(linalg.norm(x, order, (2, 0), True), np.linalg.norm(x, order, (2, 0), True))
        assert_close(linalg.cond(x[..., 1:], order), np.linalg.cond(x[..., 1:], order), terms=500)
    assert_close(linalg.norm(x), np.linalg.norm(x))
    assert_close(linalg.norm(x, 1, axis=1), np.linalg.norm(x, 1, axis=1))


def test_norms_at_the_edges():
    assert_close(linalg.norm(np.full(4, 300, "float16")), np.float16(600))
    assert_close(linalg.norm(np.full(4, -128, "int8"), 1), np.float32(512))
    assert float(linalg.norm(np.zeros(0), np.inf)) == 0
    assert np.isnan(float(linalg.norm([1, np.nan], 3)))
    for order in None, 1:
        assert linalg.cond([np.zeros((2, 2)), np.eye(2)], order).numpy().tolist() == [np.inf, 1]


CHECKED = [
    linalg.inv,
    linalg.cholesky,
    linalg.eigh,
    linalg.eigvalsh,
    linalg.eig,
    linalg.eigvals,
    linalg.svd,
    linalg.svdvals,
    linalg.pinv,
    linalg.matrix_rank,
    linalg.cond,
    lambda x: linalg.solve(x, x[0]),
    lambda x: linalg.lstsq(x, x[0]),
]


@pytest.mark.any_device
@pytest.mark.parametrize("function", CHECKED)
@pytest.mark.parametrize(("dtype", "value"), [("float32", np.nan), ("complex128", -np.inf)])
def test_what_is_not_finite_raises_at_the_call(function, dtype, value):
    x = np.eye(33, dtype=dtype)
    x[2, 1] = value
    with pytest.raises(linalg.LinAlgError, match=r"test_linalg\.py:\d+: the matrix is not finite"):
        function(bz.asarray(x))


@pytest.mark.any_device
@pytest.mark.parametrize("order", [3, 40])
def test_unfit_matrices_raise_at_the_call(order):
    x = bz.asarray(np.stack([np.eye(order), np.ones((order, order))]))
    with pytest.raises(np.linalg.LinAlgError, match=r"inv at .*matrix 1 of the batch is singular"):
        linalg.inv(x)
    with pytest.raises(np.linalg.LinAlgError, match="the matrix is singular"):
        linalg.solve(x[1], x[0])
    with pytest.raises(np.linalg.LinAlgError, match="1 of the batch is not positive definite"):
        linalg.cholesky(x)
    bz.sync_all()
    assert_close(linalg.inv(x[0]), np.eye(order))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_textbook_singular_matrix(dtype):
    with pytest.raises(linalg.LinAlgError, match="singular"):
        linalg.inv(np.arange(1, 10, dtype=dtype).reshape(3, 3))
    scales = np.array([1e20, 1, 1e-20], dtype)
    assert_close(linalg.solve(np.diag(scales), scales), np.ones(3, dtype))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: linalg.inv(x), linalg.LinAlgError, r"inv: .* square, got shape \(2, 3\)"),
        (lambda x: linalg.svd(x[0]), linalg.LinAlgError, "svd: needs at least 2 axes"),
        (lambda x: linalg.det(2.0), linalg.LinAlgError, "det: needs at least 2 axes"),
        (lambda x: linalg.matrix_power(x, 2), linalg.LinAlgError, "must be square"),
        (lambda x: linalg.matrix_power(x @ x.T, 1.5), TypeError, "integer"),
        (lambda x: linalg.solve(x @ x.T, x[0]), ValueError, r"must have shape \(2,\)"),
        (lambda x: linalg.lstsq(x, x[0]), linalg.LinAlgError, r"got \(2, 3\) and \(3,\)"),
        (lambda x: linalg.qr(x, mode="raw"), ValueError, "mode must be"),
        (lambda x: linalg.eigh(x, "X"), ValueError, "UPLO must be"),
        (lambda x: linalg.matrix_norm(x, ord=3), ValueError, "order for matrices"),
        (lambda x: linalg.norm(x[0], "fro"), ValueError, "not of vectors"),
        (lambda x: linalg.norm(x[None], 2), ValueError, "one axis or two"),
        (lambda x: linalg.norm(x, "max"), ValueError, "got 'max'"),
        (lambda x: linalg.matrix_rank(x, 1, rtol=1), ValueError, "not both"),
        (lambda x: linalg.outer(x, x), ValueError, "two vectors"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(bz.ones((2, 3)))


def test_results_can_be_written_to():
    x = bz.asarray(positive((3, 3)))
    for result in linalg.inv(x), linalg.cholesky(x, upper=True), linalg.matrix_power(x, 0):
        before = result + 0
        result[0, 0] = 7
        assert float(result[0, 0]) == 7 != float(before[0, 0])
    linalg.matrix_power(x, 1)[...] = 0
    assert_close(x, positive((3, 3)))


def test_threads_of_the_program_get_the_same_bits():
    x = bz.asarray(positive((150, 150)))
    found = []

    def work():
        found.extend(np.asarray(linalg.eigh(x).eigenvectors @ x).tobytes() for _ in range(3))

    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (len(found), len(set(found))) == (9, 1)


@pytest.mark.own_tiers
@pytest.mark.parametrize("threads", [1, 3])
def test_forks_during_a_factorisation(threads):
    script = """
import threading
matrix = bz.asarray(np.random.default_rng(0).standard_normal((200, 200)))
expected = np.asarray(bz.linalg.eigvalsh(matrix))
def is_right():
    return np.array_equal(bz.linalg.eigvalsh(matrix), expected)
def keep_factoring():
    while not finished.is_set():
        if not is_right():
            os._exit(1)
finished = threading.Event()
threading.Thread(target=keep_factoring).start()
statuses = []
for _ in range(4):
    time.sleep(0.02)
    if (child := os.fork()) == 0:
        os._exit(int(not is_right()))
    statuses.append(os.waitpid(child, 0)[1])
finished.set()
assert statuses == [0] * 4
"""
    run(script, {"PYTHONWARNINGS": "ignore"}, num_threads=threads)
