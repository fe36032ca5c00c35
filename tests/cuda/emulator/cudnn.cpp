// Stands in for cuDNN's graph API, for graphs of one convolution. See stand_ins.h.
#pragma GCC visibility push(default)
#include <cuda.h>
#include <cudnn_graph.h>
#pragma GCC visibility pop

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "tests/cuda/emulator/stand_ins.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"  // The handles of graphs and plans.

using namespace brazen;
using namespace brazen::emulator;

struct cudnnContext {
  CUcontext context;
  CUstream stream = nullptr;
};

namespace {

using Numbers = std::vector<std::int64_t>;

struct Descriptor {
  cudnnBackendDescriptorType_t type;
  bool is_final = false;
  std::map<int, Numbers> values{};  // floats as the bits of a double

  std::int64_t number(int attribute) const { return values.at(attribute).at(0); }
  const Descriptor& part(int attribute) const;
};

std::set<const void*> live;  // brazen makes one call at a time

Descriptor& descriptor_at(void* address) {
  demand(live.contains(address), "a descriptor has been destroyed");
  return *static_cast<Descriptor*>(address);
}

const Descriptor& Descriptor::part(int attribute) const {
  return descriptor_at(std::bit_cast<void*>(number(attribute)));
}

// The note of each engine, in the order of the heuristic. It makes the errors that its note allows.
constexpr std::array kEngineNotes = {
    CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC,
    CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION,
    CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS,
    CUDNN_NUMERICAL_NOTE_TENSOR_CORE,
    CUDNN_NUMERICAL_NOTE_FFT,
    CUDNN_NUMERICAL_NOTE_WINOGRAD,
    CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP,   // whose plan cannot be finalised
    CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP};  // the only fallback
constexpr std::int64_t kFallbackEngine = kEngineNotes.size() - 1;

// Always with three spatial axes.
struct Tensor {
  DType dtype;
  Numbers extents, strides;
  std::int64_t name, alignment;

  explicit Tensor(const Descriptor& tensor)
      : extents(tensor.values.at(CUDNN_ATTR_TENSOR_DIMENSIONS)),
        strides(tensor.values.at(CUDNN_ATTR_TENSOR_STRIDES)),
        name(tensor.number(CUDNN_ATTR_TENSOR_UNIQUE_ID)),
        alignment(tensor.number(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT)) {
    const std::map<std::int64_t, DType> dtypes = {{CUDNN_DATA_HALF, DType::float16},
                                                  {CUDNN_DATA_BFLOAT16, DType::bfloat16},
                                                  {CUDNN_DATA_FLOAT, DType::float32},
                                                  {CUDNN_DATA_DOUBLE, DType::float64}};
    dtype = dtypes.at(tensor.number(CUDNN_ATTR_TENSOR_DATA_TYPE));
    demand(extents.size() == strides.size() && (extents.size() == 4 || extents.size() == 5),
           "a tensor has 4 or 5 axes");
    extents.insert(extents.begin() + 2, 5 - extents.size(), 1);
    strides.insert(strides.begin() + 2, 5 - strides.size(), 0);
  }

  std::int64_t volume() const { return extents[2] * extents[3] * extents[4]; }
  std::int64_t count() const { return extents[0] * extents[1] * volume(); }
};

struct Convolution {
  std::vector<Tensor> tensors;  // x, w and y
  int result;
  Numbers before, stride, dilation;

  explicit Convolution(const Descriptor& operation) {
#define ATTRIBUTES(kind, x, w, y) \
  std::array { kind##_##x, kind##_##w, kind##_##y, kind##_CONV_DESC, kind##_ALPHA, kind##_BETA }
    const std::array all = {ATTRIBUTES(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA, DX, W, DY),
                            ATTRIBUTES(CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER, X, DW, DY),
                            ATTRIBUTES(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD, X, W, Y)};
    result = operation.type == CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR
                 ? 2
                 : operation.type == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR;
    const auto [x, w, y, geometry, alpha, beta] = all[result];
    for (const int each : {x, w, y}) tensors.emplace_back(operation.part(each));
    demand(std::bit_cast<double>(operation.number(alpha)) == 1 && operation.number(beta) == 0,
           "scaling is not emulated");
    read_geometry(operation.part(geometry));
  }

  void read_geometry(const Descriptor& geometry) {
    const auto list = [&](int attribute, std::int64_t unused) {
      Numbers values = geometry.values.at(attribute);
      demand(std::ssize(values) == geometry.number(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS),
             "a list has the wrong length");
      values.insert(values.begin(), 3 - values.size(), unused);
      return values;
    };
    before = list(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, 0);
    stride = list(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, 1);
    dilation = list(CUDNN_ATTR_CONVOLUTION_DILATIONS, 1);
    const Numbers after = list(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, 0);
    const Numbers &x = tensors[0].extents, &w = tensors[1].extents, &y = tensors[2].extents;
    demand(x[0] == y[0] && w[0] == y[1] && x[1] % w[1] == 0, "the channels do not match");
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t room =
          x[2 + axis] + before[axis] + after[axis] - (w[2 + axis] - 1) * dilation[axis] - 1;
      demand(std::min({before[axis], after[axis], room}) >= 0 &&
                 y[2 + axis] == room / stride[axis] + 1,
             "the output's extents do not follow from the rest");
    }
    demand(geometry.number(CUDNN_ATTR_CONVOLUTION_CONV_MODE) == CUDNN_CROSS_CORRELATION &&
               geometry.number(CUDNN_ATTR_CONVOLUTION_COMP_TYPE) ==
                   (tensors[0].dtype == DType::float64 ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT),
           "only cross-correlation with wide sums is emulated");
  }

  // Calls term() with the offsets in x, w and y of each term.
  void each_term(const auto& term) const {
    const Tensor &x = tensors[0], &w = tensors[1], &y = tensors[2];
    const std::int64_t group_outputs = w.extents[0] / (x.extents[1] / w.extents[1]);
    for (std::int64_t pair = 0; pair < y.volume() * w.volume(); ++pair) {
      auto [position, tap] = std::div(pair, w.volume());
      std::array<std::int64_t, 3> at{};
      bool is_inside = true;
      for (int axis = 4; axis >= 2; position /= y.extents[axis], tap /= w.extents[axis], --axis) {
        const std::int64_t read = position % y.extents[axis] * stride[axis - 2] - before[axis - 2] +
                                  tap % w.extents[axis] * dilation[axis - 2];
        is_inside = is_inside && read >= 0 && read < x.extents[axis];
        at[0] += read * x.strides[axis];
        at[1] += tap % w.extents[axis] * w.strides[axis];
        at[2] += position % y.extents[axis] * y.strides[axis];
      }
      for (std::int64_t line = 0; is_inside && line < y.extents[0] * y.extents[1]; ++line) {
        const auto [image, output] = std::div(line, y.extents[1]);
        for (std::int64_t channel = 0; channel < w.extents[1]; ++channel) {
          term(std::array{at[0] + image * x.strides[0] +
                              (output / group_outputs * w.extents[1] + channel) * x.strides[1],
                          at[1] + output * w.strides[0] + channel * w.strides[1],
                          at[2] + image * y.strides[0] + output * y.strides[1]});
        }
      }
    }
  }
};

Convolution convolution_in(const Descriptor& holder, int graph) {
  return Convolution(holder.part(graph).part(CUDNN_ATTR_OPERATIONGRAPH_OPS));
}

// Configurations and engines both say which engine, and of what graph.
void name_engine(void* descriptor, std::int64_t graph, std::int64_t engine) {
  descriptor_at(descriptor).is_final = true;
  descriptor_at(descriptor).values = {{CUDNN_ATTR_ENGINE_OPERATION_GRAPH, {graph}},
                                      {CUDNN_ATTR_ENGINE_GLOBAL_INDEX, {engine}}};
}

std::int64_t suggest(const Descriptor& heuristic, std::span<void* const> results) {
  // So that there is a case with no engine.
  const Convolution convolution = convolution_in(heuristic, CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH);
  if (std::ranges::min(convolution.tensors, {}, &Tensor::alignment).alignment < 4) return 0;
  const bool is_fallback = heuristic.number(CUDNN_ATTR_ENGINEHEUR_MODE) == CUDNN_HEUR_MODE_FALLBACK;
  const std::int64_t count = is_fallback ? 1 : kFallbackEngine;
  for (std::int64_t at = 0; at < std::min(count, std::ssize(results)); ++at) {
    name_engine(results[at], heuristic.number(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH),
                is_fallback ? kFallbackEngine : at);
  }
  return count;
}

}  // namespace

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  *handle = new cudnnContext{current_context()};
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type, void** made) {
  live.insert(*made = new Descriptor{type});
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(void* descriptor) {
  const Descriptor* const owned = &descriptor_at(descriptor);
  live.erase(owned);
  delete owned;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendSetAttribute(void* descriptor, cudnnBackendAttributeName_t attribute,
                                       cudnnBackendAttributeType_t type, int64_t count,
                                       const void* values) {
  demand(!descriptor_at(descriptor).is_final, "a finalised descriptor cannot change");
  Numbers& numbers = descriptor_at(descriptor).values[attribute] = Numbers(count);
  for (std::int64_t at = 0; at < count; ++at) {
    if (type == CUDNN_TYPE_FLOAT) {
      numbers[at] = std::bit_cast<std::int64_t>(double{static_cast<const float*>(values)[at]});
    } else if (type == CUDNN_TYPE_DATA_TYPE || type == CUDNN_TYPE_CONVOLUTION_MODE ||
               type == CUDNN_TYPE_HEUR_MODE) {
      numbers[at] = static_cast<const int*>(values)[at];
    } else {
      std::memcpy(&numbers[at], static_cast<const char*>(values) + 8 * at, 8);
    }
    demand(type != CUDNN_TYPE_BACKEND_DESCRIPTOR ||
               descriptor_at(std::bit_cast<void*>(numbers[at])).is_final,
           "only a finalised descriptor can be an attribute");
  }
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendFinalize(void* descriptor) {
  Descriptor& self = descriptor_at(descriptor);
  self.is_final =
      self.type != CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR ||
      self.part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG).number(CUDNN_ATTR_ENGINE_GLOBAL_INDEX) !=
          kFallbackEngine - 1;
  return self.is_final ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_NOT_SUPPORTED_SHAPE;
}

cudnnStatus_t cudnnBackendGetAttribute(void* descriptor, cudnnBackendAttributeName_t attribute,
                                       cudnnBackendAttributeType_t type, int64_t wanted,
                                       int64_t* count, void* values) {
  const Descriptor& self = descriptor_at(descriptor);
  demand(self.is_final, "only a finalised descriptor can be read");
  const std::span descriptors(static_cast<void**>(values), wanted);
  *count = 1;
  if (attribute == CUDNN_ATTR_ENGINEHEUR_RESULTS && type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
    *count = suggest(self, descriptors);
  } else if (attribute == CUDNN_ATTR_ENGINECFG_ENGINE && type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
    name_engine(descriptors[0], self.number(CUDNN_ATTR_ENGINE_OPERATION_GRAPH),
                self.number(CUDNN_ATTR_ENGINE_GLOBAL_INDEX));
  } else if (attribute == CUDNN_ATTR_ENGINE_NUMERICAL_NOTE && type == CUDNN_TYPE_NUMERICAL_NOTE) {
    *static_cast<int*>(values) = kEngineNotes.at(self.number(CUDNN_ATTR_ENGINE_GLOBAL_INDEX));
  } else {
    demand(attribute == CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE && type == CUDNN_TYPE_INT64,
           "that attribute is not emulated");
    *static_cast<std::int64_t*>(values) = kWorkspaceBytes;
  }
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, void* plan, void* variant_pack) {
  if (planted_status() != 0) return static_cast<cudnnStatus_t>(planted_status());
  const Descriptor& pack = descriptor_at(variant_pack);
  demand(handle->context == current_context() && handle->stream != nullptr,
         "the handle is of another context, or has no stream");
  demand(descriptor_at(plan).is_final && pack.is_final, "a descriptor is not finalised");
  const Descriptor& engine = descriptor_at(plan).part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG);
  const Convolution convolution = convolution_in(engine, CUDNN_ATTR_ENGINE_OPERATION_GRAPH);
  use_workspace(std::bit_cast<void*>(pack.number(CUDNN_ATTR_VARIANT_PACK_WORKSPACE)),
                handle->stream);

  const auto address = [&](const Tensor& tensor) {
    const Numbers& names = pack.values.at(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
    void* const found =
        std::bit_cast<void*>(pack.values.at(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS)
                                 .at(std::ranges::find(names, tensor.name) - names.begin()));
    demand(is_aligned(found, tensor.alignment), "a tensor is less aligned than it was said to be");
    return found;
  };
  const auto note = kEngineNotes.at(engine.number(CUDNN_ATTR_ENGINE_GLOBAL_INDEX));
  const auto read = [&](int which) {
    const Tensor& tensor = convolution.tensors[which];
    auto values = read_values(address(tensor), tensor.dtype, tensor.count(), handle->stream);
    for (double& value : values) {
      if (note != CUDNN_NUMERICAL_NOTE_TENSOR_CORE && note != CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP)
        value *= 1.01;
      if (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE && tensor.dtype == DType::float32)
        value = as_tf32(value);
    }
    return values;
  };
  const int first = (convolution.result + 1) % 3;
  const int second = (convolution.result + 2) % 3;
  const std::vector<double> left = read(first);
  const std::vector<double> right = read(second);
  const Tensor& result = convolution.tensors[convolution.result];
  std::vector<double> sums(result.count());
  convolution.each_term([&](const std::array<std::int64_t, 3>& at) {
    sums.at(at[convolution.result]) += left.at(at[first]) * right.at(at[second]);
  });
  return write_values(address(result), result.dtype, sums, handle->stream)
             ? CUDNN_STATUS_SUCCESS
             : CUDNN_STATUS_EXECUTION_FAILED;
}
