"""Code ops: the call forms, the names and macros, and caching, on either device."""

import numpy as np
import pytest
from code_sources import sources
from numpy.testing import assert_array_equal

import brazen as bz


def counted(name, work):
    before = bz.stats()[name]
    work()
    return bz.stats()[name] - before


DOUBLE = sources("out0_p[i] = 2 * in0_p[i];")


def doubled(x):
    return bz.code(x.shape, x.dtype, [x], **DOUBLE)


@pytest.mark.any_device
def test_is_lazy_and_reads_pending_views():
    values = np.arange(12, dtype="float32").reshape(3, 4)
    x = (bz.asarray(values) + 1).T[::-1]
    results = []
    assert counted("kernels_launched", lambda: results.append(doubled(x))) == 0
    assert_array_equal((results[0] - 1).numpy(), 2 * (values + 1).T[::-1] - 1)


@pytest.mark.any_device
def test_new_extents_do_not_recompile():
    doubled(bz.asarray(np.ones((2, 3), "float32"))).sync()
    for shape in [(1, 1), (70, 3), (0, 4)]:
        x = bz.asarray(np.full(shape, 3, "float32"))
        assert counted("kernels_compiled", doubled(x).sync) == 0
        assert_array_equal(doubled(x).numpy(), np.full(shape, 6))


@pytest.mark.any_device
def test_every_dtype():
    names = ["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
    names += ["float16", "bfloat16", "float32", "float64"]
    inputs = [bz.asarray([0, 1, 5]).astype(name) for name in names]
    statement = "".join(f"@out{at}(i) = @in{at}(i) * @in{at}(i);" for at in range(len(names)))
    outputs = bz.code([[3]] * len(names), names, inputs, **sources(statement))
    assert [y.dtype.name for y in outputs] == names
    assert [y.tolist() for y in outputs] == [[False, True, True]] + [[0, 1, 25]] * 12


@pytest.mark.any_device
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_types_round_as_casts_do(dtype):
    rng = np.random.default_rng(0)
    values = [*rng.standard_normal(500) * 100, 1e-7, 65520, 2049, 257, np.inf, np.nan, 3.4e38]
    x = bz.asarray(np.array(values, "float32"))
    y = bz.code(x.shape, dtype, [x], **sources("@out(i) = @in0(i);"))
    assert_array_equal(y.numpy(), x.astype(dtype).numpy())


@pytest.mark.any_device
def test_elements_aliases_and_nesting():
    table, rows = np.arange(24).reshape(2, 3, 4), np.array([2, 0, 1, 2])
    statement = (
        "@picked(i) = @table(1, @rows(i), table_shape2 - 1 - i) + table_stride0 * table_dim;"
    )
    header = "@alias(table, in0) @alias(rows, in1) @alias(picked, out) // @nothing(1)"
    y = bz.code(
        [4], "int64", [table, rows], cpu_header=header, cuda_header=header, **sources(statement)
    )
    assert_array_equal(y.numpy(), table[1, rows, [3, 2, 1, 0]] + 36)


@pytest.mark.any_device
def test_zero_dimensional_and_empty_operands():
    inputs = [bz.asarray([1.0, 2.0]).sum(), bz.zeros((0, 5))]
    y = bz.code([], "float32", inputs, **sources("@out() = @in0(0) + in1_shape0 + in1_shape1;"))
    assert (y.shape, y.item()) == ((), 8)


@pytest.mark.any_device
def test_descriptors_and_data():
    host = """
        int rows, columns;
        in0->shape.unpack(rows, columns);
        double facts[] = {1.0 * rows, 1.0 * columns, 1.0 * in0->shape[-1], 1.0 * in0->num,
                          1.0 * in0->size, 1.0 * (in0->ptr<int16>() == in0_p), data["rate"],
                          1.0 * data.count("other")};
    """
    given = {
        "cpu_src": host + "memcpy(out_p, facts, out->size);",
        "cuda_src": host + "cudaMemcpy(out_p, facts, out->size, cudaMemcpyHostToDevice);",
    }
    x = bz.asarray(np.zeros((3, 5), "int16"))
    first = bz.code([8], "float64", [x], data={"rate": 0.1}, **given)
    assert first.tolist() == [3, 5, 5, 15, 30, 1, 0.1, 0]
    second = bz.code([8], "float64", [x], data={"rate": 7, "other": True}, **given)
    assert counted("kernels_compiled", second.sync) == 0
    assert second.tolist()[-2:] == [7, 1]


@pytest.mark.any_device
def test_several_outputs_are_one_launch():
    x = bz.asarray([1.0, 2.0])
    low, high = bz.code(
        shapes=[[2], [2]],
        dtypes=[x.dtype, "int32"],
        inputs=[x],
        **sources("@out0(i) = -@in0(i); @out1(i) = 3 * @in0(i);"),
    )
    assert [kernel.ops for kernel in bz.explain(low, high).kernels] == [("code",)]
    assert counted("kernels_launched", lambda: (low.sync(), high.sync())) == 1
    assert (low.tolist(), high.tolist()) == ([-1, -2], [3, 6])


ACCUMULATE = sources("@out0(i) += @in0(i); @out1(i) -= @in0(i);")


@pytest.mark.any_device
def test_in_place_outputs_are_assignments():
    step, total, grid = bz.asarray([1.0, 2.0]), bz.asarray([10.0, 20.0]), bz.zeros((2, 3))
    earlier, snapshot, view = total + 0, total.data, total[1:]
    returned = bz.code([step], [total, grid[:, 1]], **ACCUMULATE)
    assert returned[0] is total
    assert (total.tolist(), view.tolist()) == ([11, 22], [22])
    assert grid.tolist() == [[0, -1, 0], [0, -2, 0]]
    assert earlier.tolist() == snapshot.tolist() == [10, 20]


@pytest.mark.any_device
def test_in_place_outputs_are_not_copied():
    step, up, down = (bz.asarray(np.full(4096, 1, "float32")) for _ in range(3))
    bz.grad(step * step, step)
    bz.code([step], [up, down], **ACCUMULATE)
    bz.sync(up, down)
    bz.reset_peak_bytes()
    start = bz.stats()["peak_bytes"]
    for _ in range(3):
        bz.code([step], [up, down], **ACCUMULATE)
    bz.sync(up, down)
    assert bz.stats()["peak_bytes"] == start
    assert (up[7].item(), down[7].item()) == (5, -3)


@pytest.mark.any_device
def test_outputs_may_be_separate_parts_of_one_array():
    grid = bz.zeros((2, 2))
    bz.code([bz.asarray([1.0, 2.0])], [grid[:, 0], grid[:, 1]], **ACCUMULATE)
    assert grid.tolist() == [[1, -1], [2, -2]]


@pytest.mark.any_device
def test_profiler_reruns_change_nothing():
    total, given = bz.asarray([10.0]), sources("@out(i) += ++@in0(i);")
    with bz.profile_scope(2, 3, time_limit=None, quiet=True) as report:
        bz.code([bz.ones([1])], [total], **given)
        assert total.tolist() == [12]
    assert [kernel.count for kernel in report.kernels if kernel.name == "code"] == [4]


@pytest.mark.any_device
def test_an_input_that_is_an_output_is_the_same_memory():
    x = bz.asarray([1.0, 2.0])
    bz.code(inputs=[x], outputs=[x], **sources("@out(i) = @in0(i) + 10 * (in0_p == out0_p);"))
    assert x.tolist() == [11, 12]


@pytest.mark.any_device
def test_each_empty_array_is_its_own_scratch():
    first, second, zeros = bz.empty([3]), bz.empty([3]), bz.zeros([3])
    statement = "@in0(i) = i + 1; @in1(i) = 10; @out(i) = @in0(i) + @in1(i) + @in2(i);"
    assert bz.code([3], "float32", [first, second, zeros], **sources(statement)).tolist() == [
        11,
        12,
        13,
    ]
    assert zeros.tolist() == [0, 0, 0]


def test_a_capacity_gives_way_to_the_real_shape():
    source = """
        @alias(kept, out0)
        int count = 0;
        for (int i = 0; i < in0_shape0; ++i)
            if (@in0(i) > data["least"]) @kept(count, 0) = i, @kept(count, 1) = @in0(i), ++count;
        kept->set_shape({count, 2});
        CHECK(kept->num == 2 * count && kept->shape[0] == count);
    """
    x = bz.asarray([5, -1, 7])
    for least, expected in [(0, [[0, 5], [2, 7]]), (9, np.zeros((0, 2)))]:
        y = bz.code([-3, 2], "int64", [x], cpu_src=source, data={"least": least})
        assert_array_equal((y + 0).numpy(), expected)


def test_other_flags_leave_it_alone():
    x = bz.asarray([1.0001, 2.0])
    expected = doubled(x).tolist()
    for flags in [{"amp_level": 6}, {"lazy_execution": 0}, {"no_fuse": 1}, {"check_nan": 1}]:
        with bz.flag_scope(**flags):
            first, second = bz.code(
                [[2]] * 2, [x.dtype] * 2, [x], **sources("@out0(i) = @out1(i) = 2 * @in0(i);")
            )
            assert doubled(x).tolist() == first.tolist() == second.tolist() == expected
    with (
        bz.flag_scope(check_nan=1),
        pytest.raises(FloatingPointError, match=r"code at .* made a NaN"),
    ):
        bz.code([[1]] * 2, [x.dtype] * 2, [x], cpu_src="@out0(0) = 0; @out1(0) = NAN;")


def test_multiply_adds_are_fused():
    source = """
        @out(0) = @in0(0) * @in0(0) - @in0(1);
        #ifdef __FP_FAST_FMAF
        @out(1) = 1;
        #else
        @out(1) = 0;
        #endif
    """
    x = bz.asarray([1 + 2**-12, 1 + 2**-11])
    difference, has_fma = bz.code([2], x.dtype, [x], cpu_src=source).tolist()
    assert difference == has_fma * 2**-24


def test_the_standard_library_templates_and_threads():
    source = """
        #include <numeric>
        struct Descending { bool operator()(float a, float b) const { return a > b; } };
        template <class T> void order(vector<T>& items) {
            std::sort(items.begin(), items.end(), Descending());
        }
        vector<float32> items(in0_p, in0_p + in0->num);
        order(items);
        std::partial_sum(items.begin(), items.end(), items.begin());
        #pragma omp parallel for
        for (int i = 0; i < out_shape0; ++i) @out(i) = sqrt(abs(items[i]));
    """
    y = bz.code([3], "float32", [bz.asarray([-6.25, 2.25, 0.0])], cpu_src=source)
    assert y.tolist() == [1.5, 1.5, 2]


def test_logging(capfd):
    source = 'LOGi << "shape" << in0->shape >> "," << 1.5 << string("text");'
    source += "\nLOGir << in0->num; @out(0) = 0;"
    bz.code([1], "int32", [bz.zeros((2, 3))], cpu_src=source).sync()
    assert capfd.readouterr().err == "cpu_src:1: shape [2, 3], 1.5 text\ncpu_src:2: 6\n"


@pytest.mark.any_device
def test_source_as_windows_saves_it(tmp_path):
    def saved(text):
        return "\ufeff" + text.replace("\n", "\r\n")

    path = tmp_path / "größe.h"
    path.write_bytes(
        saved("#pragma once\n#define FIVE \\\n 5\nconstexpr int kTwo = 2; // ü").encode()
    )
    header = saved(f'#include "{path}"\n#include "{path}"')
    given = {name: saved(text) for name, text in sources("@out(i) = FIVE * kTwo;").items()}
    assert bz.code([1], "int32", cpu_header=header, cuda_header=header, **given).item() == 10


@pytest.mark.any_device
def test_flags_and_users_headers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "my headers"
    folder.mkdir()
    (folder / "common.h").write_text('#pragma once\n#include "inner.h"\n')
    header = '#if 0\n#include "common.h"\n#endif\n' + "#include <common.h>\n" * 2
    given = sources("@out(i) = kBase + OFFSET;") | {"cpu_header": header, "cuda_header": header}
    options = {'FLAGS: -isystem "my headers" -D OFFSET=2 -std=c++14': 1, "order": 0}

    (folder / "inner.h").write_text("constexpr int kBase = 10;")
    y = bz.code([1], "int32", [bz.zeros([1], "int32")], **given)
    y.compile_options = options
    assert y.tolist() == [12]
    with pytest.raises(ValueError, match="pass the options to code"):
        y.compile_options = options

    # A gradient source makes it a new op in this process, with the same key on disk but for this.
    (folder / "inner.h").write_text("constexpr int kBase = 20;")
    given |= {"cpu_grad_src": [";"], "cuda_grad_src": [";"]}
    assert bz.code([1], "int32", [y], compile_options=options, **given).tolist() == [22]
