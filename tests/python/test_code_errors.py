"""What a code op says about bad input, and that the rest stays usable."""

import random

import pytest

import brazen as bz

HERE = r"test_code_errors.py:\d+"


def record(source, **more):
    x = bz.zeros((2, 3))
    return bz.code([2], "float32", [x], cpu_src=source, cuda_src=source, **more)


def test_a_compile_error_shows_the_users_line():
    source = "@alias(x,\n in0)\n@out(0) = @x(0,\n 1);\n@out(1) = missing;"
    broken, sound = record(source) + 1, bz.ones([2]) + 1
    with pytest.raises(
        bz.CompileError,
        match=rf"(?s){HERE}.*cpu_src:5:\d+: error.*cpu_src:5 \| @out\(1\) = missing;",
    ):
        bz.sync_all()
    assert bz.explain(sound).kernels == []
    bz.sync_all()
    with pytest.raises(bz.CompileError, match="missing"):
        broken.sync()


def test_errors_in_headers_and_gradients_name_their_text():
    with pytest.raises(bz.CompileError, match="cpu_header:2"):
        record(";", cpu_header="\nint f() { return oops; }").sync()
    x = bz.ones([1])
    y = bz.code([1], x.dtype, [x], cpu_src="@out(0) = 1;", cpu_grad_src=["\n\noops;"])
    with pytest.raises(bz.CompileError, match=rf"(?s){HERE}.*cpu_grad_src\[0\]:3"):
        bz.grad(y, x).sync()


def test_flags_can_mend_an_op_that_did_not_compile():
    y = record("@out(0) = @out(1) = VALUE;")
    with pytest.raises(bz.CompileError):
        y.sync()
    y.compile_options = {"FLAGS: -DVALUE=4": 1}
    assert (y + 1).tolist() == [5, 5]


@pytest.mark.any_device
@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\n@in1(0);", "_src:2: unknown name @in1; there are .* in0, out, out0"),
        ("@for(i, 0, 2, x)", "unknown name @for"),
        ("@in0(1);", "@in0 needs 2 indices, one for each axis, but got 1"),
        ("@out(1, 2);", "@out needs 1 index, one for each axis, but got 2"),
        ("@out();", "but got 0"),
        ("@out[0];", "@out needs its arguments in parentheses"),
        ("@out(0;", "parentheses"),
        ("@alias(x)", "@alias takes a new name"),
        ("@alias(x, in7)", "in7, which is not an array"),
        ("@alias(in0, out)", "in0 cannot be an alias"),
        ("; /* open", "a comment has no end"),
        ("@out(" * 300, "nested more than 256 deep"),
        (";" * ((4 << 20) + 1), "the limit is 4194304"),
        ("a\0b", "null character"),
    ],
    ids=lambda text: repr(text[:20]),
)
def test_wrong_sources_are_refused_at_the_call(source, message):
    with pytest.raises(ValueError, match=f"code: .*{message}"):
        record(source)


@pytest.mark.any_device
def test_the_device_needs_a_source():
    own, other = ("cuda", "cpu") if bz.flags.use_cuda else ("cpu", "cuda")
    with pytest.raises(ValueError, match=f"has no {own}_src"):
        bz.code([1], "float32", **{f"{other}_src": ";"})


def test_wrong_arguments():
    x = bz.zeros([2])
    for error, message, arguments, keywords in [
        (ValueError, "2 shapes, but 1 dtypes", ([[1], [1]], ["int8"], []), {}),
        (ValueError, "at least one output", (), {"inputs": [x], "outputs": []}),
        (ValueError, "only a first extent", ([2, -1], "int8"), {}),
        (ValueError, "output 0 and a later one share", ([], [x, x]), {}),
        (ValueError, "output 1 and a later one share", ([], [x + 1, x[:1], x[::-1][1:]]), {}),
        (
            ValueError,
            "-include is not supported",
            ([1], "int8"),
            {"compile_options": {"FLAGS: -include a.h": 1}},
        ),
        (ValueError, "the limit is 256", ([1], "int8", [x] * 300), {}),
        (ValueError, "2 gradient sources for 1", ([1], "int8", [x]), {"cpu_grad_src": ["", ""]}),
        (ValueError, "broadcast", ([], [x, bz.broadcast_to(x, (2, 2))]), {}),
        (TypeError, "inputs must be a list", ([1], "int8", x), {}),
        (TypeError, "cpu_grad_src must be a list", ([1], "int8", [x]), {"cpu_grad_src": ";"}),
        (TypeError, "data must be a dict", ([1], "int8"), {"data": [1]}),
        (OverflowError, "could round", ([1], "int8"), {"data": {"n": 2**53 + 1}}),
    ]:
        with pytest.raises(error, match=message):
            bz.code(*arguments, cpu_src="@out(0) = 1;", **keywords)
    assert x.tolist() == [0, 0]


FAILURES = """
    switch (int(data["which"])) {
        case 0: CHECK(in0->num == 7) << "with" << in0->num;
        case 1: ASSERTop(in0_shape0, >, 5);
        case 2: LOGf << "gave up";
        case 3: throw std::runtime_error("thrown");
        case 4: throw 4;
        case 5: data["absent"];
        case 6: { int only; in0->shape.unpack(only); }
        case 7: in0->shape[2];
        case 8: out->set_shape({1});
    }
"""


@pytest.mark.any_device
def test_failures_stick_to_their_array():
    expected = [
        (RuntimeError, "_src:3: the check `in0->num == 7` failed. with 6"),
        (RuntimeError, "2 > 5"),
        (RuntimeError, "_src:5: gave up"),
        (RuntimeError, "thrown"),
        (RuntimeError, "not a std::exception"),
        (RuntimeError, "no key 'absent'"),
        (RuntimeError, r"cannot unpack the shape \[2, 3\] into 1 names"),
        (IndexError, "no axis 2"),
        (ValueError, "negative capacity"),
    ]
    header = "#include <stdexcept>"
    for which, (error, message) in enumerate(expected):
        y = record(FAILURES, data={"which": which}, cpu_header=header, cuda_header=header)
        for failed in (y, y + 1):
            with pytest.raises(error, match=f"{HERE}.*{message}"):
                failed.sync()
        bz.sync_all()


def test_a_shape_past_the_capacity():
    with pytest.raises(ValueError, match=r"\(5,\), which is more than the capacity \(4,\)"):
        bz.code([-4], "int8", cpu_src="out->set_shape({5});")


def test_check_bounds():
    source = 'float* end = &@out(2);\nend[-1] = @out(0) = @in0(1, int(data["column"]));'
    with bz.flag_scope(check_bounds=1):
        assert record(source, data={"column": 2}).tolist() == [0, 0]
        for column in (3, -1):
            with pytest.raises(
                IndexError,
                match=f"cpu_src:2: index {column} is out of range for axis 1 of in0, of extent 3",
            ):
                record(source, data={"column": column}).sync()


def test_check_bounds_among_threads():
    source = "#pragma omp parallel for\nfor (int i = 0; i < 3; ++i) @out(i) = 0;"
    with bz.flag_scope(check_bounds=1), pytest.raises(IndexError, match="index 2 is out of range"):
        record(source).sync()


def test_a_body_returns_nothing():
    with pytest.raises(bz.CompileError, match="cpu_src:1"):
        record("if (in0_shape0 == 0) return 0; @out(0) = 7;").sync()


def test_random_macros_expand_to_the_right_elements():
    rng = random.Random(0)
    table = [[rng.randrange(4) for _ in range(4)] for _ in range(4)]

    def expression(depth):
        if depth == 0:
            value = rng.randrange(4)
            return rng.choice(
                [
                    f"{value}",
                    f"(0, {value})",
                    f"{value} /* ), @x( */",
                    f'",)@"[3] + {value}',
                    f"',' * 0 + {value}",
                ]
            ), value
        (row, at), (column, to) = expression(depth - 1), expression(rng.randrange(depth))
        space = rng.choice(["", " ", "\n", " // )\n"])
        return f"@{rng.choice(['in0', 'table'])}({row},{space}{column})", table[at][to]

    texts, values = zip(*(expression(rng.randrange(1, 5)) for _ in range(100)), strict=True)
    source = "@alias(table, in0)" + "".join(
        f"@out({at}) = {text};\n" for at, text in enumerate(texts)
    )
    assert bz.code([100], "int64", [table], cpu_src=source).tolist() == list(values)
