// Matrix products by cuBLASLt. It is column-major, so it is asked for the transposed result: its A
// is the right factor and its B the left.
#include <algorithm>
#include <limits>
#include <optional>

#include "kernels/cuda/library_call.h"

namespace brazen::cuda {
namespace {

using namespace cublas;

constexpr std::uint64_t kWorkspaceBytes = 32 << 20;  // NVIDIA's advice for sm_90
constexpr std::int64_t kMostExtent = std::numeric_limits<std::int32_t>::max();
// It takes one batch axis, and is called for each position on a second.
constexpr std::int64_t kMostRepeats = 64;
// No sum of so many int8 products overflows. Its documents do not say whether one would wrap.
constexpr std::int64_t kMostInt8Depth = kMostExtent / (128 * 128);

struct Matrix {
  bool is_depth_first;  // in memory
  std::int64_t leading;
  std::int64_t batch_stride;
  std::int64_t repeat_stride;
  int alignment;

  auto operator<=>(const Matrix&) const = default;
};

struct Problem {
  DType dtype;
  DType result;
  bool uses_tf32;
  bool has_bias;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
  std::int64_t batch;
  std::int64_t repeats;
  Matrix left;
  Matrix right;
  int result_alignment;

  auto operator<=>(const Problem&) const = default;
};

int type_of(DType dtype) {
  switch (dtype) {
    case DType::float16:
      return kFloat16;
    case DType::bfloat16:
      return kBfloat16;
    case DType::float32:
      return kFloat32;
    case DType::float64:
      return kFloat64;
    default:
      return dtype == DType::int8 ? kInt8 : kInt32;
  }
}

int compute_type(const Problem& problem) {
  if (problem.dtype == DType::int8) return kComputeInt32;
  if (problem.dtype == DType::float64) return kComputeFloat64;
  return problem.uses_tf32 ? kComputeTf32 : kComputeFloat32;
}

// As alpha, in the type of the sums.
const void* one(DType dtype) {
  static constexpr float kFloat = 1;
  static constexpr double kDouble = 1;
  static constexpr std::int32_t kInteger = 1;
  if (dtype == DType::int8) return &kInteger;
  return dtype == DType::float64 ? static_cast<const void*>(&kDouble) : &kFloat;
}

class Matmul final : public LibraryCall {
 public:
  Matmul(Gpu& gpu, const Problem& problem) : LibraryCall(gpu), problem_(problem) {
    static constinit std::array<Handle, DeviceId::kMaxGpus> handles{};
    Handle& handle = handles[gpu.stream.id().index()];
    if (handle == nullptr) require(api_.cublasLtCreate(&handle), "cublasLtCreate");
    handle_ = handle;
    describe_operation();
    a_ = describe(problem.right, problem.columns);
    b_ = describe(problem.left, problem.rows);
    d_ = describe(problem.result, problem.columns, problem.rows, problem.columns,
                  problem.rows * problem.columns);
    choose_algorithm();
  }

 private:
  using Descriptor = std::unique_ptr<void, Status (*)(Handle)>;

  template <class... Arguments>
  static Descriptor create(auto make, auto destroy, Arguments... arguments) {
    Handle made = nullptr;
    require(make(&made, arguments...), "creating a cuBLASLt descriptor");
    return {made, destroy};
  }

  // The library checks the size of the value's type.
  template <class T>
  static void set(auto setter, const Descriptor& descriptor, int attribute,
                  std::type_identity_t<T> value) {
    require(setter(descriptor.get(), attribute, static_cast<const void*>(&value), sizeof(T)),
            "setting a cuBLASLt attribute");
  }

  void describe_operation() {
    operation_ = create(api_.cublasLtMatmulDescCreate, api_.cublasLtMatmulDescDestroy,
                        compute_type(problem_), type_of(sum_dtype(problem_.dtype)));
    const auto setter = api_.cublasLtMatmulDescSetAttribute;
    set<std::int32_t>(setter, operation_, kOperationOnA,
                      problem_.right.is_depth_first ? kTransposed : kAsStored);
    set<std::int32_t>(setter, operation_, kOperationOnB,
                      problem_.left.is_depth_first ? kAsStored : kTransposed);
    if (!problem_.has_bias) return;
    set<std::uint32_t>(setter, operation_, kEpilogue, kAddBias);
    // The heuristic looks only at its alignment.
    set<std::uintptr_t>(setter, operation_, kBiasAddress, 16);
  }

  Descriptor describe(DType dtype, std::int64_t rows, std::int64_t columns, std::int64_t leading,
                      std::int64_t batch_stride) const {
    Descriptor matrix = create(api_.cublasLtMatrixLayoutCreate, api_.cublasLtMatrixLayoutDestroy,
                               type_of(dtype), rows, columns, leading);
    if (problem_.batch > 1) {
      set<std::int32_t>(api_.cublasLtMatrixLayoutSetAttribute, matrix, kBatchCount, problem_.batch);
      set<std::int64_t>(api_.cublasLtMatrixLayoutSetAttribute, matrix, kBatchStride, batch_stride);
    }
    return matrix;
  }

  Descriptor describe(const Matrix& matrix, std::int64_t outer) const {
    return describe(problem_.dtype, matrix.is_depth_first ? problem_.depth : outer,
                    matrix.is_depth_first ? outer : problem_.depth, matrix.leading,
                    matrix.batch_stride);
  }

  void choose_algorithm() {
    const Descriptor wishes =
        create(api_.cublasLtMatmulPreferenceCreate, api_.cublasLtMatmulPreferenceDestroy);
    const auto setter = api_.cublasLtMatmulPreferenceSetAttribute;
    set<std::uint64_t>(setter, wishes, kMostWorkspace, kWorkspaceBytes);
    // The other ways to join parts of the depth go through the result's type.
    if (is_half(problem_.result)) set<std::uint32_t>(setter, wishes, kReductions, kInComputeType);
    set<std::uint32_t>(setter, wishes, kAlignmentOfA, problem_.right.alignment);
    set<std::uint32_t>(setter, wishes, kAlignmentOfB, problem_.left.alignment);
    set<std::uint32_t>(setter, wishes, kAlignmentOfC, problem_.result_alignment);
    set<std::uint32_t>(setter, wishes, kAlignmentOfD, problem_.result_alignment);
    Suggestion best{};
    int count = 0;
    const Status status =
        api_.cublasLtMatmulAlgoGetHeuristic(handle_, operation_.get(), a_.get(), b_.get(), d_.get(),
                                            d_.get(), wishes.get(), 1, &best, &count);
    require(status != kSuccess ? status
            : count == 0       ? kNotSupported
                               : best.status,
            "cublasLtMatmulAlgoGetHeuristic");
    algorithm_ = best.algorithm;
    workspace_bytes_ = best.workspace_bytes;
  }

  void execute(const ProductData& data, void* workspace) override {
    if (problem_.has_bias) {
      set<const void*>(api_.cublasLtMatmulDescSetAttribute, operation_, kBiasAddress, data.bias);
    }
    static constexpr std::uint64_t kZero = 0;  // in any type
    const std::int64_t result_bytes =
        problem_.batch * problem_.rows * problem_.columns * item_size(problem_.result);
    for (std::int64_t repeat = 0; repeat < problem_.repeats; ++repeat) {
      const auto start = [&](const void* first, const Matrix& matrix) {
        return static_cast<const char*>(first) +
               repeat * matrix.repeat_stride * item_size(problem_.dtype);
      };
      void* const result = static_cast<char*>(data.result) + repeat * result_bytes;
      require(api_.cublasLtMatmul(
                  handle_, operation_.get(), one(problem_.dtype), start(data.right, problem_.right),
                  a_.get(), start(data.left, problem_.left), b_.get(), &kZero, result, d_.get(),
                  result, d_.get(), &algorithm_, workspace, workspace_bytes_, gpu_.stream.handle()),
              "cublasLtMatmul");
    }
  }

  bool means_unsupported(Status status) const override { return status == kNotSupported; }

  const Api& api_ = *cublas_library();
  const Problem problem_;
  Handle handle_ = nullptr;
  Descriptor operation_{nullptr, nullptr};
  Descriptor a_{nullptr, nullptr};
  Descriptor b_{nullptr, nullptr};
  Descriptor d_{nullptr, nullptr};
  Algorithm algorithm_{};
};

// One stride must be 1, and lines must not overlap. That of an axis of extent 1 is free.
std::optional<Matrix> as_matrix(const Factor& factor, std::int64_t outer, std::int64_t depth,
                                const void* data) {
  const int rank = factor.batch_strides.rank();
  Matrix matrix{.is_depth_first = true,
                .leading = outer == 1 ? depth : factor.outer_stride,
                .batch_stride = rank > 0 ? factor.batch_strides[rank - 1] : 0,
                .repeat_stride = rank > 1 ? factor.batch_strides[0] : 0,
                .alignment = 0};
  if ((depth != 1 && factor.depth_stride != 1) || matrix.leading < depth) {
    matrix.is_depth_first = false;
    matrix.leading = depth == 1 ? outer : factor.depth_stride;
    if ((outer != 1 && factor.outer_stride != 1) || matrix.leading < outer) return std::nullopt;
  }
  if (matrix.leading > kMostExtent || matrix.batch_stride < 0) return std::nullopt;
  matrix.alignment =
      alignment(data, (matrix.batch_stride | matrix.repeat_stride) * item_size(factor.dtype));
  return matrix;
}

bool suits_int8(const Problem& problem) {
  const auto suits = [](const Matrix& matrix) {
    return matrix.is_depth_first && matrix.leading % 4 == 0 && matrix.alignment >= 4;
  };
  return suits(problem.left) && suits(problem.right) && problem.columns % 4 == 0 &&
         problem.depth % 4 == 0 && problem.depth <= kMostInt8Depth;
}

}  // namespace

std::shared_ptr<LibraryCall> find_library_call(Gpu& gpu, const ProductLayout& layout,
                                               const ProductData& data) {
  const int rank = layout.batch.rank();
  if (layout.right.encoding != Encoding::plain || layout.group_size != 0 || rank > 2) return {};
  // Its bias has the result's type, and only float32 is documented to have an epilogue throughout.
  const bool has_bias = data.bias != nullptr;
  if (has_bias && (layout.result != DType::float32 || alignment(data.bias) < 16)) return {};
  const auto left = as_matrix(layout.left, layout.rows, layout.depth, data.left);
  const auto right = as_matrix(layout.right, layout.columns, layout.depth, data.right);
  if (!left || !right) return {};
  const std::int64_t result_stride = rank == 0 ? 0 : layout.rows * layout.columns;
  const Problem problem{
      .dtype = layout.left.dtype,
      .result = layout.result,
      .uses_tf32 = layout.allows_tf32 && layout.left.dtype == DType::float32,
      .has_bias = has_bias,
      .rows = layout.rows,
      .columns = layout.columns,
      .depth = layout.depth,
      .batch = rank > 0 ? layout.batch[rank - 1] : 1,
      .repeats = rank > 1 ? layout.batch[0] : 1,
      .left = *left,
      .right = *right,
      .result_alignment = alignment(data.result, result_stride * item_size(layout.result))};
  if (std::max({problem.rows, problem.columns, problem.depth, problem.batch}) > kMostExtent ||
      problem.repeats > kMostRepeats || (problem.dtype == DType::int8 && !suits_int8(problem)) ||
      cublas_library() == nullptr) {
    return {};
  }
  return LibraryCall::find<Matmul>(gpu, problem);
}

}  // namespace brazen::cuda
