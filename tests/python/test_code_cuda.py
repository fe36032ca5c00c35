"""CUDA source that defines kernels and launches them."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import brazen as bz

pytestmark = pytest.mark.cuda


def test_templates_overloads_and_ways_to_launch():
    header = r"""
        #include <cassert>
        #include <cstdint>
        #include <cmath>
        #include <vector>
        #include <cuda_runtime.h>
        #include "helper_cuda.h"
        #undef out
        #define BOTH __host__ __device__ inline
        #define LAUNCH(kernel, ...) \
            kernel<<<1, 1>>>(__VA_ARGS__)
        #define DEFINE_SETTER(name, value) \
            __global__ void set_##name(int64_t* out) { \
                *out = value + threadIdx.x; \
            }
        DEFINE_SETTER(seven, 7)
        static std::vector<int> calls;
        enum class Mode { plain, negated };
        struct Span {
            int64_t* first; int count; double scale;
            Span(int64_t* first, int count) : first{first}, count(count), scale(2.0) {
                calls.push_back(1);
            }
            __device__ int64_t& last() const { return first[count - 1 + threadIdx.x]; }
        };
        BOTH int twice(int x) { return 2 * x; }
        __device__ int plus_thread(int x) { return x + threadIdx.x; }
        namespace mine { namespace {
        template <class T, Mode kMode = Mode::plain, int kFactor = 1>
        __global__ void __launch_bounds__(64, 2) put(T* __restrict__ to, T value) {
            assert(to != nullptr);
            *to = std::max<T>(kFactor, 0) * (kMode == Mode::negated ? -value : value);
        }
        } }
        __global__ void pick(int64_t* to, float x) { *to = std::floor(x); }
        __global__ void pick(int64_t* to, int, const char, unsigned long = 3) { *to = -1; }
        extern "C" __global__ void in_c(Span span) { span.last() = twice(span.scale); }
        template <int (*kFunction)(int), class... Terms>
        __global__ static void total(int64_t* to, Terms... terms) {
            *to = kFunction((terms + ...));
        }
        template <class Kernel, class... Arguments>
        void launch(Kernel kernel, Arguments... arguments) {
            kernel << <dim3(1), dim3{1, 1, 1}, 0, 0 >> >(arguments...);
        }
    """
    source = """
        auto* to = (int64_t*)out_p;
        mine::put<<<1, 1>>>(to, int64_t(twice(1)));
        if (to) ::mine::put<int64_t, Mode::negated, 3><<<{1, 1}, {1}>>>(to + 1, 2.5); else return;
        pick<<<1, (8 >> 3)>>>(to + 2, 4.5f);
        pick<<<1, 1>>>(to + 3, 0, 'x');
        in_c<<<1, 1>>>(Span(to, 5));
        launch(total<plus_thread, int, char>, to + 5, 40, char(2));
        LAUNCH(set_seven, to + 6);
        getLastCudaError("launches");
        checkCudaErrors(cudaDeviceSynchronize());
    """
    y = bz.code([7], "int64", cuda_header=header, cuda_src=source)
    assert y.tolist() == [2, -6, 4, -1, 4, 42, 7]


def test_shared_memory_barriers_and_shuffles():
    source = """
        constexpr int kThreads = 96;
        const int kWarps = kThreads / 32;
        #ifndef TOTAL
        #define TOTAL float
        using Total = TOTAL;
        int rows = in0_shape0;
        #endif
        __device__ __forceinline__ Total warp_sum(Total x) {
            #pragma unroll
            for (int distance = 16; distance > 0; distance /= 2)
                x += __shfl_down_sync(~0u, x, distance);
            return x;
        }
        __global__ void row_sums(@ARGS_DEF) {
            @PRECALC
            extern __shared__ float row[];
            __shared__ Total parts[kWarps];
            int thread = threadIdx.y * blockDim.x + threadIdx.x;
            for (int i = thread; i < in0_shape1; i += kThreads)
                row[in0_shape1 - 1 - i] = @in0(blockIdx.z, i);
            __syncthreads();
            Total sum = 0;
            for (int i = thread; i < in0_shape1; i += kThreads) sum += row[i];
            sum = warp_sum(sum);
            if (thread % 32 != 0) return;
            parts[thread / 32] = sum;
            __syncthreads();
            if (thread == 0) @out(blockIdx.z) = parts[0] + parts[1] + parts[2];
        }
        row_sums<<<{1, 1, rows}, {32, kWarps}, in0_shape1 * sizeof(float)>>>(@ARGS);
    """
    for columns in (50, 20_000):  # The second needs more than the 48 KiB that a kernel starts with.
        x = np.random.default_rng(0).integers(9, size=(3, columns)).astype("float32")
        assert_array_equal(bz.code([3], "float32", [x], cuda_src=source).numpy(), x.sum(1))


def test_memory_calls_and_a_dynamic_shape():
    source = """
        __global__ void keep(const int* x, int count, int* kept, int* total) {
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i < count && x[i] > 0) kept[atomicAdd(total, 1)] = x[i];
        }
        int *total, *managed, *pinned, count;
        void* kept;
        cudaStream_t stream;
        cudaStreamCreate(&stream);
        cudaMalloc(&total, sizeof(int));
        cudaMallocAsync(&kept, in0->size, stream);
        cudaMallocManaged((void**)&managed, sizeof(int));
        cudaMallocHost(&pinned, sizeof(int));
        cudaMemsetAsync(total, 0, sizeof(int), stream);
        *managed = 100;
        keep<<<(in0_shape0 + 39) / 40, 40, 0, stream>>>(in0_p, in0_shape0, (int*)kept, total);
        cudaMemcpy(&count, total, sizeof count, cudaMemcpyDeviceToHost);
        cudaMemcpyAsync(out_p, kept, count * sizeof(int), cudaMemcpyDeviceToDevice);
        cudaMemcpyAsync(pinned, total, sizeof count, cudaMemcpyDefault, stream);
        *managed = 0;
        keep<<<(in0_shape0 + 39) / 40, 40>>>(in0_p, in0_shape0, (int*)kept, managed);
        cudaStreamSynchronize(stream);
        CHECK(*managed == count && *pinned == count && cudaGetLastError() == cudaSuccess);
        cudaFree(total), cudaFreeAsync(kept, stream);
        cudaFree(managed), cudaFreeHost(pinned), cudaFree(0);
        out->set_shape({count});
    """
    values = np.random.default_rng(0).integers(-9, 9, 100, dtype="int32")
    x = bz.asarray(values)
    before = bz.stats()["bytes_in_use"]
    y = bz.code([-100], "int32", [x], cuda_src=source)
    assert bz.stats()["bytes_in_use"] - before == 4 * y.size
    assert sorted(y.tolist()) == sorted(values[values > 0])


def test_source_sees_what_it_would_under_nvcc():
    header = "#include <vector>\nusing std::vector;\n#if 0\n#include <thrust/sort.h>\n#endif"
    source = """
        #define ROWS in0_shape0
        const int rows = ROWS, index = 1;
        const int y0 = 3;
        const int kAxes = in0_dim + 1;
        __global__ void halve(in0_type* x, out_type* y, int rows) {
            int half = 2;
            *y = *x * 0.5f + kAxes * half + rows + (1 < *x);
        }
        #if defined(__CUDACC__) && CUDA_VERSION >= 12000 && CUDART_VERSION >= 12000
        halve<<<1, index>>>(in0_p, out_p, rows + y0);
        #endif
    """
    x = bz.asarray([5.0], dtype="float16")
    assert bz.code([1], "float32", [x], cuda_header=header, cuda_src=source).item() == 11.5


def test_cudas_half_header():
    source = """
        __global__ void pairs(const half2* x, half2* y, __half scale) {
            y[threadIdx.x] = __hmul2(x[threadIdx.x], __halves2half2(scale, __float2half(1)));
        }
        pairs<<<1, in0->num / 2>>>((half2*)in0_p, (half2*)out_p, __float2half(0.5f));
    """
    x = bz.asarray([1, 2, 3, 4], dtype="float16")
    y = bz.code([4], x.dtype, [x], cuda_header="#include <cuda_fp16.h>", cuda_src=source)
    assert y.tolist() == [0.5, 2, 1.5, 4]


def test_vload_and_vfill():
    source = """
        __global__ void move(const float16* const __restrict__ x, float16* __restrict__ y) {
            vload<48>(y, x);
            vfill<6>(y + 8);
        }
        move<<<1, 1>>>(in0_p, out_p);
    """
    x = bz.arange(1, 25, dtype="float16")
    y = bz.code([24], x.dtype, [x], cuda_header="#include <type/fp16_compute.h>", cuda_src=source)
    assert y.tolist() == [*range(1, 9), 0, 0, 0, *range(12, 25)]


def test_oversized_launches_name_the_limit():
    source = """
        __global__ void mark(int* y) { *y = 1; }
        cudaMemset(out_p, 0, 4);
        mark<<<{data["x"], data["y"]}, {data["threads"], 1, data["z"]},
               size_t(data["shared"])>>>(out_p);
    """

    def launch(**sizes):
        data = {"x": 1, "y": 1, "threads": 1, "z": 1, "shared": 0} | sizes
        return bz.code([1], "int32", cuda_src=source, data=data).item()

    for sizes, message in [
        ({"y": 65536}, "a grid's y can be at most 65535"),
        ({"x": 2**32 + 1}, "a grid's x can be at most 2147483647"),
        ({"z": 65}, "a block's z can be at most 64"),
        ({"threads": 513, "z": 2}, "a block has 1026 threads, .* allow 1024"),
        ({"shared": 1 << 20}, "1048576 bytes of dynamic shared memory"),
    ]:
        with pytest.raises(
            ValueError, match=rf"test_code_cuda.py:\d+.*cannot launch mark<<<.*{message}"
        ):
            launch(**sizes)
    assert (launch(), launch(x=0)) == (1, 0)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            "\n__global__ void k() {\n  oops;\n}\nk<<<1, 1>>>();",
            r"cuda_src\(3\).*cuda_src:3 \|   oops;",
        ),
        (
            "__global__ void k(int) {\n}\nk<<<1,\n1>>>(0);\noops;",
            r"cuda_src:5:.*cuda_src:5 \| oops;",
        ),
        ("#include <thrust/sort.h>", "<thrust/sort.h> needs nvcc, which was not found"),
    ],
)
def test_compile_errors(source, message):
    with pytest.raises(bz.CompileError, match=rf"(?s)test_code_cuda.py:\d+.*{message}"):
        bz.code([1], "int32", cuda_src=source).sync()
    assert (bz.ones([1]) + 1).item() == 2


def test_wrong_launches_and_frees():
    for error, source, message in [
        (ValueError, "\nk<<<1, 1>>(0);", "cuda_src:2: a launch must read"),
        (RuntimeError, "__global__ void k() {} k();", "called without <<<grid, block>>>"),
        (ValueError, "cudaFree(out_p);", "not allocated"),
    ]:
        with pytest.raises(error, match=message):
            bz.code([1], "int32", cuda_src=source).sync()


def run_program(text):
    command = [sys.executable, "-c", f"import brazen as bz; bz.flags.use_cuda = 1\n{text}"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_check_bounds_stops_the_kernel():
    source = "__global__ void k(@ARGS_DEF) { @PRECALC\n@out(threadIdx.x) = 1; } k<<<1, 5>>>(@ARGS);"
    done = run_program(
        f"bz.flags.check_bounds = 1\nbz.code([4], 'int32', cuda_src={source!r}).sync()"
    )
    assert "cuda_src:2: index 4 is out of range for axis 0 of out, of extent 4" in done.stdout
    assert "DeviceError" in done.stderr


@pytest.mark.skipif(shutil.which("nvcc") is None, reason="needs nvcc")
def test_thrust_goes_to_nvcc(monkeypatch):
    monkeypatch.delenv("BRAZEN_NVCC")
    source = """
        __global__ void negate(@ARGS_DEF) { @PRECALC @out(threadIdx.x) = -@in0(threadIdx.x); }
        CHECK(data["runs"]) << "it was compiled";
        negate<<<1, in0_shape0>>>(@ARGS);
        thrust::reverse(thrust::device, out_p, out_p + out->num);
    """
    header = "#include <thrust/reverse.h>\n#include <thrust/execution_policy.h>"
    runs = bz.device_name() != "emulated GPU"  # The emulator cannot run what nvcc makes.
    y = bz.code(
        [3], "float32", [[1.0, 2.0, 3.0]], cuda_header=header, cuda_src=source, data={"runs": runs}
    )
    if runs:
        assert y.tolist() == [-3, -2, -1]
    else:
        with pytest.raises(RuntimeError, match="it was compiled"):
            y.sync()
