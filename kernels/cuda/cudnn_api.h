// The parts of cuDNN's graph API that brazen uses, listed as in api.h. Each type of descriptor is
// followed by its attributes.
#pragma once

#include "kernels/cuda/api.h"

namespace brazen::cuda::cudnn {

// clang-format off
#define BRAZEN_CUDNN_CONSTANTS(X)                                                               \
  X(kNotSupported,        3000, CUDNN_STATUS_NOT_SUPPORTED)                                     \
  X(kFloat32,             0,    CUDNN_DATA_FLOAT)                                               \
  X(kFloat64,             1,    CUDNN_DATA_DOUBLE)                                              \
  X(kFloat16,             2,    CUDNN_DATA_HALF)                                                \
  X(kBfloat16,            9,    CUDNN_DATA_BFLOAT16)                                            \
  X(kCrossCorrelation,    1,    CUDNN_CROSS_CORRELATION)                                        \
  X(kQuickHeuristic,      3,    CUDNN_HEUR_MODE_A)                                              \
  X(kFallbackHeuristic,   2,    CUDNN_HEUR_MODE_FALLBACK)                                       \
  X(kUsesTensorCores,     0,    CUDNN_NUMERICAL_NOTE_TENSOR_CORE)                               \
  X(kNarrowsInputs,       1,    CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS)                       \
  X(kNarrowsSums,         2,    CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION)               \
  X(kUsesFft,             3,    CUDNN_NUMERICAL_NOTE_FFT)                                       \
  X(kIsNondeterministic,  4,    CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC)                          \
  X(kUsesWinograd,        5,    CUDNN_NUMERICAL_NOTE_WINOGRAD)                                  \
  X(kHandleValue,         0,    CUDNN_TYPE_HANDLE)                                              \
  X(kDataTypeValue,       1,    CUDNN_TYPE_DATA_TYPE)                                           \
  X(kInt64Value,          3,    CUDNN_TYPE_INT64)                                               \
  X(kFloatValue,          4,    CUDNN_TYPE_FLOAT)                                               \
  X(kDoubleValue,         5,    CUDNN_TYPE_DOUBLE)                                              \
  X(kAddressValue,        6,    CUDNN_TYPE_VOID_PTR)                                            \
  X(kModeValue,           7,    CUDNN_TYPE_CONVOLUTION_MODE)                                    \
  X(kHeuristicValue,      8,    CUDNN_TYPE_HEUR_MODE)                                           \
  X(kNoteValue,           11,   CUDNN_TYPE_NUMERICAL_NOTE)                                      \
  X(kDescriptorValue,     15,   CUDNN_TYPE_BACKEND_DESCRIPTOR)                                  \
  X(kTensor,              17,   CUDNN_BACKEND_TENSOR_DESCRIPTOR)                                \
  X(kTensorAlignment,     900,  CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT)                               \
  X(kTensorType,          901,  CUDNN_ATTR_TENSOR_DATA_TYPE)                                    \
  X(kTensorExtents,       902,  CUDNN_ATTR_TENSOR_DIMENSIONS)                                   \
  X(kTensorStrides,       903,  CUDNN_ATTR_TENSOR_STRIDES)                                      \
  X(kTensorName,          906,  CUDNN_ATTR_TENSOR_UNIQUE_ID)                                    \
  X(kConvolution,         1,    CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)                           \
  X(kSumType,             100,  CUDNN_ATTR_CONVOLUTION_COMP_TYPE)                               \
  X(kMode,                101,  CUDNN_ATTR_CONVOLUTION_CONV_MODE)                               \
  X(kDilation,            102,  CUDNN_ATTR_CONVOLUTION_DILATIONS)                               \
  X(kStride,              103,  CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES)                          \
  X(kPaddingAfter,        104,  CUDNN_ATTR_CONVOLUTION_POST_PADDINGS)                           \
  X(kPaddingBefore,       105,  CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS)                            \
  X(kSpatialRank,         106,  CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS)                            \
  X(kForward,             10,   CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR)         \
  X(kForwardAlpha,        700,  CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA)                 \
  X(kForwardBeta,         701,  CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA)                  \
  X(kForwardConvolution,  702,  CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC)             \
  X(kForwardW,            703,  CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W)                     \
  X(kForwardX,            704,  CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X)                     \
  X(kForwardY,            705,  CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y)                     \
  X(kData,                12,   CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR)   \
  X(kDataAlpha,           706,  CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA)                \
  X(kDataBeta,            707,  CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA)                 \
  X(kDataConvolution,     708,  CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC)            \
  X(kDataW,               709,  CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W)                    \
  X(kDataX,               710,  CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX)                   \
  X(kDataY,               711,  CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY)                   \
  X(kFilter,              11,   CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR) \
  X(kFilterAlpha,         712,  CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA)              \
  X(kFilterBeta,          713,  CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA)               \
  X(kFilterConvolution,   714,  CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC)          \
  X(kFilterW,             715,  CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW)                 \
  X(kFilterX,             716,  CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X)                  \
  X(kFilterY,             717,  CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY)                 \
  X(kGraph,               15,   CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)                        \
  X(kGraphHandle,         800,  CUDNN_ATTR_OPERATIONGRAPH_HANDLE)                               \
  X(kGraphOperations,     801,  CUDNN_ATTR_OPERATIONGRAPH_OPS)                                  \
  X(kHeuristic,           4,    CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)                            \
  X(kHeuristicMode,       200,  CUDNN_ATTR_ENGINEHEUR_MODE)                                     \
  X(kHeuristicGraph,      201,  CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH)                          \
  X(kHeuristicResults,    202,  CUDNN_ATTR_ENGINEHEUR_RESULTS)                                  \
  X(kConfiguration,       3,    CUDNN_BACKEND_ENGINECFG_DESCRIPTOR)                             \
  X(kConfigurationEngine, 300,  CUDNN_ATTR_ENGINECFG_ENGINE)                                    \
  X(kEngine,              2,    CUDNN_BACKEND_ENGINE_DESCRIPTOR)                                \
  X(kEngineNotes,         1303, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE)                               \
  X(kPlan,                5,    CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)                        \
  X(kPlanHandle,          400,  CUDNN_ATTR_EXECUTION_PLAN_HANDLE)                               \
  X(kPlanConfiguration,   401,  CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG)                        \
  X(kPlanWorkspace,       402,  CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE)                       \
  X(kPack,                16,   CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)                          \
  X(kPackNames,           1000, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS)                             \
  X(kPackAddresses,       1001, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS)                          \
  X(kPackWorkspace,       1003, CUDNN_ATTR_VARIANT_PACK_WORKSPACE)
// clang-format on

BRAZEN_CUDNN_CONSTANTS(BRAZEN_CONSTANT)

#define BRAZEN_CUDNN(X)                                                                   \
  X(cudnnCreate, "", (Handle*))                                                           \
  X(cudnnSetStream, "", (Handle, Handle))                                                 \
  X(cudnnBackendCreateDescriptor, "", (int, Handle*))                                     \
  X(cudnnBackendDestroyDescriptor, "", (Handle))                                          \
  X(cudnnBackendSetAttribute, "", (Handle, int, int, std::int64_t, const void*))          \
  X(cudnnBackendGetAttribute, "", (Handle, int, int, std::int64_t, std::int64_t*, void*)) \
  X(cudnnBackendFinalize, "", (Handle))                                                   \
  X(cudnnBackendExecute, "", (Handle, Handle, Handle))

struct Api {
  BRAZEN_CUDNN(BRAZEN_ENTRY_POINT)
};

}  // namespace brazen::cuda::cudnn
