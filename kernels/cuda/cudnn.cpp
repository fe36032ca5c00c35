// Convolutions by cuDNN's graph API, whose engines say how they depart from exact arithmetic.
#include <algorithm>
#include <array>
#include <optional>
#include <tuple>

#include "kernels/cuda/cudnn_descriptor.h"
#include "kernels/cuda/tensors.h"

namespace brazen::cuda {
namespace {

using namespace cudnn;
using Extents = ConvolutionLayout::Extents;
using Kind = ConvolutionLayout::Kind;

constexpr std::int64_t kMostWorkspaceBytes = 1 << 30;
constexpr int kMostNotes = 32;  // cuDNN 9 has 10

// These three are in the order input, weights, output, as are their names 0, 1 and 2.
template <class T>
using EachTensor = std::array<T, 3>;
constexpr EachTensor<std::int64_t> kNames = {0, 1, 2};

struct Operation {
  int descriptor;
  int alpha;
  int beta;
  int convolution;
  EachTensor<int> tensors;
  int result;  // the tensor's name
};

// By kind.
constexpr std::array<Operation, 3> kOperations = {{
    {kForward,
     kForwardAlpha,
     kForwardBeta,
     kForwardConvolution,
     {kForwardX, kForwardW, kForwardY},
     2},
    {kData, kDataAlpha, kDataBeta, kDataConvolution, {kDataX, kDataW, kDataY}, 0},
    {kFilter, kFilterAlpha, kFilterBeta, kFilterConvolution, {kFilterX, kFilterW, kFilterY}, 1},
}};

EachTensor<const void*> addresses(Kind kind, const ProductData& data) {
  if (kind == Kind::output) return {data.left, data.right, data.result};
  if (kind == Kind::input_gradient) return {data.result, data.right, data.left};
  return {data.left, data.result, data.right};
}

struct Problem : ConvolutionLayout {
  Extents padding_after;
  EachTensor<int> alignments;

  auto key() const {
    return std::tie(kind, dtype, result, has_channels_last, batch, input_channels, output_channels,
                    groups, input, taps, output, stride, padding, dilation, allows_tf32,
                    alignments);
  }
  auto operator<=>(const Problem& other) const { return key() <=> other.key(); }

  // cuDNN takes two or three spatial axes.
  int first_axis() const { return input[0] * taps[0] * output[0] == 1 && padding[0] == 0 ? 1 : 0; }
};

int type_of(DType dtype) {
  if (is_half(dtype)) return dtype == DType::float16 ? kFloat16 : kBfloat16;
  return dtype == DType::float32 ? kFloat32 : kFloat64;
}

// It infers the groups from the weights' channels.
Descriptor describe_tensor(const Problem& problem, const Tensor& tensor, int name, DType dtype) {
  std::vector extents = {tensor.outer, tensor.channels};
  std::vector strides = {tensor.outer_stride, tensor.channel_stride};
  for (int axis = problem.first_axis(); axis < 3; ++axis) {
    extents.push_back(tensor.extents[axis]);
    strides.push_back(tensor.strides[axis]);
  }
  return Descriptor(kTensor)
      .set(kTensorType, kDataTypeValue, type_of(dtype))
      .set(kTensorExtents, extents)
      .set(kTensorStrides, strides)
      .set(kTensorName, kInt64Value, kNames[name])
      .set(kTensorAlignment, kInt64Value, std::int64_t{problem.alignments[name]})
      .finalize();
}

Descriptor describe_convolution(const Problem& problem) {
  const auto used = [&](const Extents& all) {
    return std::span(all).subspan(problem.first_axis());
  };
  return Descriptor(kConvolution)
      .set(kSumType, kDataTypeValue, type_of(sum_dtype(problem.dtype)))
      .set(kMode, kModeValue, kCrossCorrelation)
      .set(kSpatialRank, kInt64Value, std::int64_t{3 - problem.first_axis()})
      .set(kPaddingBefore, used(problem.padding))
      .set(kPaddingAfter, used(problem.padding_after))
      .set(kDilation, used(problem.dilation))
      .set(kStride, used(problem.stride))
      .finalize();
}

Descriptor describe_operation(const Problem& problem) {
  const Operation& attributes = kOperations[std::to_underlying(problem.kind)];
  Descriptor operation(attributes.descriptor);
  const auto [input, weights, output] = tensors_of(problem);
  for (int name = 0; const Tensor& tensor : {input, weights, output}) {
    const DType dtype = name == attributes.result ? problem.result : problem.dtype;
    operation.set(attributes.tensors[name], describe_tensor(problem, tensor, name, dtype));
    ++name;
  }
  if (problem.dtype == DType::float64) {
    operation.set(attributes.alpha, kDoubleValue, 1.0).set(attributes.beta, kDoubleValue, 0.0);
  } else {
    operation.set(attributes.alpha, kFloatValue, 1.0F).set(attributes.beta, kFloatValue, 0.0F);
  }
  return operation.set(attributes.convolution, describe_convolution(problem)).finalize();
}

// On float32, tensor cores mean TF32. The two transforms lose accuracy too, and spread a NaN or an
// infinity to outputs that do not read it.
bool is_faithful(const Descriptor& configuration, const Problem& problem) {
  const bool is_float32 = problem.dtype == DType::float32;
  const auto is_allowed = [&](int note) {
    if (note == kIsNondeterministic || note == kNarrowsSums || note == kNarrowsInputs) return false;
    if (note == kUsesFft || note == kUsesWinograd) return is_float32 && problem.allows_tf32;
    return note != kUsesTensorCores || !is_float32 || problem.allows_tf32;
  };
  const Descriptor engine = configuration.get_descriptors(kConfigurationEngine, kEngine, 1).at(0);
  std::array<int, kMostNotes> notes{};
  const std::int64_t count = engine.get<int>(kEngineNotes, kNoteValue, notes);
  return count <= std::ssize(notes) && std::all_of(notes.data(), notes.data() + count, is_allowed);
}

// The best first.
std::vector<Descriptor> suggestions(const Descriptor& graph, int mode) try {
  const Descriptor heuristic = Descriptor(kHeuristic)
                                   .set(kHeuristicGraph, graph)
                                   .set(kHeuristicMode, kHeuristicValue, mode)
                                   .finalize();
  const std::int64_t count = heuristic.get<Handle>(kHeuristicResults, kDescriptorValue, {});
  if (count == 0) return {};
  return heuristic.get_descriptors(kHeuristicResults, kConfiguration, count);
} catch (const LibraryCall::Refusal&) {
  return {};
}

class Convolution final : public LibraryCall {
 public:
  Convolution(Gpu& gpu, const Problem& problem) : LibraryCall(gpu), kind_(problem.kind) {
    static constinit std::array<Handle, DeviceId::kMaxGpus> handles{};
    Handle& handle = handles[gpu.stream.id().index()];
    if (handle == nullptr) require(api_.cudnnCreate(&handle), "cudnnCreate");
    require(api_.cudnnSetStream(handle, gpu.stream.handle()), "cudnnSetStream");
    handle_ = handle;
    const Descriptor graph = Descriptor(kGraph)
                                 .set(kGraphHandle, kHandleValue, handle_)
                                 .set(kGraphOperations, describe_operation(problem))
                                 .finalize();
    // No engine is timed, since another run might then choose another.
    for (const int mode : {kQuickHeuristic, kFallbackHeuristic}) {
      for (const Descriptor& configuration : suggestions(graph, mode)) {
        if (adopt(configuration, problem)) return;
      }
    }
    require(kNotSupported, "choosing a cuDNN engine");
  }

 private:
  // A suggestion may still turn out not to support the case.
  bool adopt(const Descriptor& configuration, const Problem& problem) try {
    if (!is_faithful(configuration, problem)) return false;
    plan_ = Descriptor(kPlan)
                .set(kPlanHandle, kHandleValue, handle_)
                .set(kPlanConfiguration, configuration)
                .finalize();
    std::int64_t bytes = 0;
    plan_.get(kPlanWorkspace, kInt64Value, std::span<std::int64_t>(&bytes, 1));
    workspace_bytes_ = bytes;
    return bytes <= kMostWorkspaceBytes;
  } catch (const Refusal&) {
    return false;
  }

  void execute(const ProductData& data, void* workspace) override {
    const EachTensor<const void*> tensors = addresses(kind_, data);
    Descriptor pack(kPack);
    pack.set(kPackNames, kNames)
        .set(kPackAddresses, kAddressValue, std::span<const void* const>(tensors))
        .set(kPackWorkspace, kAddressValue, workspace)
        .finalize();
    require(api_.cudnnBackendExecute(handle_, plan_.handle(), pack.handle()),
            "cudnnBackendExecute");
  }

  // The rest of a status tells its cases apart.
  bool means_unsupported(Status status) const override {
    return status / 1000 * 1000 == kNotSupported;
  }

  const Api& api_ = *cudnn_library();
  const Kind kind_;
  Handle handle_ = nullptr;
  Descriptor plan_{kPlan};
};

// cuDNN derives the output's extents from both paddings, and has more engines if they are equal.
std::optional<Extents> padding_after(const ConvolutionLayout& layout) {
  Extents after{};
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t before = layout.padding[axis];
    const std::int64_t least = (layout.output[axis] - 1) * layout.stride[axis] +
                               (layout.taps[axis] - 1) * layout.dilation[axis] + 1 -
                               layout.input[axis] - before;
    after[axis] = std::clamp(before, least, least + layout.stride[axis] - 1);
    if (before < 0 || after[axis] < 0) return std::nullopt;
  }
  return after;
}

}  // namespace

std::shared_ptr<LibraryCall> find_library_call(Gpu& gpu, const ConvolutionLayout& layout,
                                               const ProductData& data) {
  const std::optional<Extents> after = padding_after(layout);
  if (!is_float(layout.dtype) || data.bias != nullptr || !after || cudnn_library() == nullptr) {
    return {};
  }
  Problem problem{layout, *after, {}};
  std::ranges::transform(addresses(layout.kind, data), problem.alignments.begin(),
                         [](const void* address) { return alignment(address); });
  return LibraryCall::find<Convolution>(gpu, problem);
}

}  // namespace brazen::cuda
