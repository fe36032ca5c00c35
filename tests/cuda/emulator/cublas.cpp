// Stands in for cuBLASLt's matmul. See stand_ins.h.
#pragma GCC visibility push(default)
#include <cublasLt.h>
#include <cuda.h>
#pragma GCC visibility pop

#include <algorithm>
#include <map>
#include <utility>

#include "tests/cuda/emulator/stand_ins.h"

using namespace brazen;
using namespace brazen::emulator;

struct cublasLtContext {
  CUcontext context;
};

namespace {

// Any descriptor.
struct Attributes {
  struct Value {
    std::size_t size;
    std::int64_t number;
  };
  std::map<int, Value> values;

  std::int64_t operator[](int attribute) const { return values.at(attribute).number; }
};

Attributes& attributes(void* descriptor) { return *static_cast<Attributes*>(descriptor); }

template <class Descriptor>
cublasStatus_t create(Descriptor* descriptor, std::map<int, Attributes::Value> defaults) {
  *descriptor = reinterpret_cast<Descriptor>(new Attributes{std::move(defaults)});
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t destroy(void* descriptor) {
  delete &attributes(descriptor);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t set(void* descriptor, int attribute, const void* value, std::size_t size) {
  auto& [its_size, number] = attributes(descriptor).values.at(attribute);
  demand(size == its_size, "an attribute has the wrong size");
  number = 0;
  std::memcpy(&number, value, size);
  return CUBLAS_STATUS_SUCCESS;
}

DType dtype_of(std::int64_t type) {
  const std::map<std::int64_t, DType> dtypes = {
      {CUDA_R_16F, DType::float16}, {CUDA_R_16BF, DType::bfloat16}, {CUDA_R_32F, DType::float32},
      {CUDA_R_64F, DType::float64}, {CUDA_R_8I, DType::int8},       {CUDA_R_32I, DType::int32}};
  return dtypes.at(type);
}

// After its operation.
struct Matrix {
  DType dtype;
  std::int64_t rows, columns, leading, batch, batch_stride;
  bool is_transposed;

  explicit Matrix(void* descriptor, std::int64_t operation = CUBLAS_OP_N) {
    const Attributes& layout = attributes(descriptor);
    dtype = dtype_of(layout[CUBLASLT_MATRIX_LAYOUT_TYPE]);
    rows = layout[CUBLASLT_MATRIX_LAYOUT_ROWS];
    columns = layout[CUBLASLT_MATRIX_LAYOUT_COLS];
    leading = layout[CUBLASLT_MATRIX_LAYOUT_LD];
    batch = layout[CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT];
    batch_stride = layout[CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET];
    is_transposed = operation == CUBLAS_OP_T;
    demand(leading >= rows && batch_stride >= 0, "a stride is too small");
    if (is_transposed) std::swap(rows, columns);
  }

  std::int64_t at(std::int64_t which, std::int64_t row, std::int64_t column) const {
    return which * batch_stride + (is_transposed ? row * leading + column : column * leading + row);
  }
  std::int64_t span() const { return at(batch - 1, rows - 1, columns - 1) + 1; }
};

struct Matmul {
  const Attributes& operation;
  Matrix a, b, d;
  std::int64_t compute = operation[CUBLASLT_MATMUL_DESC_COMPUTE_TYPE];
  DType scale = dtype_of(operation[CUBLASLT_MATMUL_DESC_SCALE_TYPE]);
  bool has_bias = operation[CUBLASLT_MATMUL_DESC_EPILOGUE] == CUBLASLT_EPILOGUE_BIAS;

  Matmul(cublasLtHandle_t handle, void* descriptor, void* of_a, void* of_b, void* of_d)
      : operation(attributes(descriptor)),
        a(of_a, operation[CUBLASLT_MATMUL_DESC_TRANSA]),
        b(of_b, operation[CUBLASLT_MATMUL_DESC_TRANSB]),
        d(of_d) {
    demand(handle->context == current_context(), "the handle is of another context");
    demand(a.rows == d.rows && a.columns == b.rows && b.columns == d.columns &&
               a.batch == d.batch && b.batch == d.batch && a.dtype == b.dtype,
           "the matrices do not match");
    if (a.dtype == DType::int8) {
      demand(compute == CUBLAS_COMPUTE_32I && scale == DType::int32 && d.dtype == scale &&
                 a.is_transposed && !b.is_transposed && !has_bias &&
                 (a.rows | a.columns | a.leading | b.leading) % 4 == 0,
             "int8 is TN, in multiples of 4, with no epilogue");
    } else if (a.dtype == DType::float64) {
      demand(compute == CUBLAS_COMPUTE_64F && scale == a.dtype && d.dtype == a.dtype,
             "the types do not match");
    } else {
      demand((compute == CUBLAS_COMPUTE_32F ||
              (compute == CUBLAS_COMPUTE_32F_FAST_TF32 && a.dtype == DType::float32)) &&
                 scale == DType::float32 && (d.dtype == a.dtype || d.dtype == scale),
             "the types do not match");
    }
  }
};

// The words of an algorithm.
enum : std::uint8_t { kAlignmentOfA, kAlignmentOfB, kAlignmentOfD, kSplitsInResultType };

}  // namespace

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  *handle = new cublasLtContext{current_context()};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* made, cublasComputeType_t compute,
                                        cudaDataType_t scale) {
  return create(made, {{CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, {4, compute}},
                       {CUBLASLT_MATMUL_DESC_SCALE_TYPE, {4, scale}},
                       {CUBLASLT_MATMUL_DESC_TRANSA, {4, CUBLAS_OP_N}},
                       {CUBLASLT_MATMUL_DESC_TRANSB, {4, CUBLAS_OP_N}},
                       {CUBLASLT_MATMUL_DESC_EPILOGUE, {4, CUBLASLT_EPILOGUE_DEFAULT}},
                       {CUBLASLT_MATMUL_DESC_BIAS_POINTER, {8, 0}}});
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* made, cudaDataType type,
                                          uint64_t rows, uint64_t columns, int64_t leading) {
  return create(made, {{CUBLASLT_MATRIX_LAYOUT_TYPE, {4, type}},
                       {CUBLASLT_MATRIX_LAYOUT_ROWS, {8, static_cast<int64_t>(rows)}},
                       {CUBLASLT_MATRIX_LAYOUT_COLS, {8, static_cast<int64_t>(columns)}},
                       {CUBLASLT_MATRIX_LAYOUT_LD, {8, leading}},
                       {CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, {4, 1}},
                       {CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, {8, 0}}});
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* made) {
  return create(made,
                {{CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, {8, 0}},
                 {CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, {4, CUBLASLT_REDUCTION_SCHEME_MASK}},
                 {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, {4, 256}},
                 {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, {4, 256}},
                 {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, {4, 256}},
                 {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, {4, 256}}});
}

// NOLINTBEGIN(bugprone-macro-parentheses): these are parts of declarations.
#define DESCRIPTOR(Name, Attribute)                                                              \
  cublasStatus_t Name##SetAttribute(Name##_t descriptor, Attribute attribute, const void* value, \
                                    size_t size) {                                               \
    return set(descriptor, attribute, value, size);                                              \
  }                                                                                              \
  cublasStatus_t Name##Destroy(Name##_t descriptor) { return destroy(descriptor); }
// NOLINTEND(bugprone-macro-parentheses)
DESCRIPTOR(cublasLtMatmulDesc, cublasLtMatmulDescAttributes_t)
DESCRIPTOR(cublasLtMatrixLayout, cublasLtMatrixLayoutAttribute_t)
DESCRIPTOR(cublasLtMatmulPreference, cublasLtMatmulPreferenceAttributes_t)

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t a,
    cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t /*c*/, cublasLtMatrixLayout_t d,
    cublasLtMatmulPreference_t preference, int /*wanted*/, cublasLtMatmulHeuristicResult_t* results,
    int* count) {
  const Matmul matmul(handle, operation, a, b, d);
  const Attributes& wishes = attributes(preference);
  *results = {};
  auto& words = results->algo.data;
  words[kAlignmentOfA] = wishes[CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES];
  words[kAlignmentOfB] = wishes[CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES];
  words[kAlignmentOfD] = std::max(wishes[CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES],
                                  wishes[CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES]);
  words[kSplitsInResultType] =
      wishes[CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK] & ~CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
  results->workspaceSize = kWorkspaceBytes;
  // So that there is a case with no algorithm.
  const bool is_odd = std::min(words[kAlignmentOfA], words[kAlignmentOfB]) < 4;
  demand(!is_odd || matmul.a.dtype != DType::int8, "int8 must be aligned to 4 bytes");
  *count = !is_odd && std::cmp_greater_equal(wishes[CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES],
                                             kWorkspaceBytes);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                              const void* alpha, const void* a, cublasLtMatrixLayout_t of_a,
                              const void* b, cublasLtMatrixLayout_t of_b, const void* beta,
                              const void* c, cublasLtMatrixLayout_t of_c, void* d,
                              cublasLtMatrixLayout_t of_d, const cublasLtMatmulAlgo_t* algorithm,
                              void* workspace, size_t workspace_bytes, cudaStream_t stream) {
  if (planted_status() != 0) return static_cast<cublasStatus_t>(planted_status());
  const Matmul matmul(handle, operation, of_a, of_b, of_d);
  const auto scalar = [&](const void* address) {
    return decode(matmul.scale,
                  std::string(static_cast<const char*>(address), item_size(matmul.scale)))[0];
  };
  const auto& words = algorithm->data;
  demand(scalar(beta) == 0 && c == d && of_c == of_d, "C is not emulated");
  demand(stream != nullptr && workspace_bytes >= kWorkspaceBytes, "no stream or no workspace");
  demand(is_aligned(a, words[kAlignmentOfA]) && is_aligned(b, words[kAlignmentOfB]) &&
             is_aligned(d, words[kAlignmentOfD]),
         "an address is less aligned than the heuristic was told");
  use_workspace(workspace, stream);
  auto left = read_values(a, matmul.a.dtype, matmul.a.span(), stream);
  auto right = read_values(b, matmul.b.dtype, matmul.b.span(), stream);
  if (matmul.compute == CUBLAS_COMPUTE_32F_FAST_TF32) {
    for (double& value : left) value = as_tf32(value);
    for (double& value : right) value = as_tf32(value);
  }
  const Matrix& shape = matmul.d;
  std::vector<double> bias(shape.rows);
  if (matmul.has_bias) {
    bias = read_values(std::bit_cast<void*>(matmul.operation[CUBLASLT_MATMUL_DESC_BIAS_POINTER]),
                       shape.dtype, shape.rows, stream);
  }
  const double factor = scalar(alpha);
  const std::int64_t depth = matmul.a.columns;
  const bool rounds_midway = words[kSplitsInResultType] != 0 && is_half(shape.dtype);
  std::vector<double> result(shape.span());
  for (std::int64_t line = 0; line < shape.batch * shape.columns; ++line) {
    const auto [which, column] = std::div(line, shape.columns);
    for (std::int64_t row = 0; row < shape.rows; ++row) {
      double sum = 0;
      for (std::int64_t k = 0; k < depth; ++k) {
        if (rounds_midway && k == depth / 2)
          sum = decode(shape.dtype, encode(shape.dtype, {&sum, 1}))[0];
        sum += left[matmul.a.at(which, row, k)] * right[matmul.b.at(which, k, column)];
      }
      if (shape.dtype == DType::int32) sum = std::clamp(sum, -0x1p31, 0x1p31 - 1);
      result[shape.at(which, row, column)] = factor * sum + bias[row];
    }
  }
  return write_values(d, shape.dtype, result, stream) ? CUBLAS_STATUS_SUCCESS
                                                      : CUBLAS_STATUS_EXECUTION_FAILED;
}
