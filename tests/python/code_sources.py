"""One statement as the source of a code op on either device."""


def sources(statement, count="out0->num"):
    """Runs the statement for each `i` below the count."""
    return {
        "cpu_src": f"for (int i = 0; i < {count}; ++i) {{ {statement} }}",
        "cuda_src": f"""
            __global__ void each(@ARGS_DEF, int count) {{
                @PRECALC
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                if (i < count) {{ {statement} }}
            }}
            each<<<({count} + 63) / 64, 64>>>(@ARGS, {count});
        """,
    }
