#include "ops/dlpack.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "core/view.h"
#include "ops/recording.h"

namespace brazen::dlpack {
namespace {

// By the number of the device's type.
constexpr std::array<std::string_view, 19> kDeviceNames = {
    "",       "CPU",    "CUDA",    "CUDA host", "OpenCL",    "",          "",
    "Vulkan", "Metal",  "VPI",     "ROCm",      "ROCm host", "extension", "CUDA managed",
    "oneAPI", "WebGPU", "Hexagon", "MAIA",      "Trainium"};
constexpr std::int32_t kCpu = 1;
constexpr std::int32_t kCuda = 2;
constexpr std::int32_t kCudaHost = 3;
constexpr std::int32_t kCudaManaged = 13;

// By the code of the data type. The later ones are floats of eight bits or fewer.
constexpr std::array<std::string_view, 7> kTypeNames = {"int",    "uint",    "float", "handle",
                                                        "bfloat", "complex", "bool"};

DataType from_dtype(DType dtype) {
  constexpr std::array<std::uint8_t, 5> kByKind = {6, 0, 1, 2, 5};
  constexpr std::uint8_t kBfloat = 4;
  return {dtype == DType::bfloat16 ? kBfloat : kByKind[std::to_underlying(info(dtype).kind)],
          static_cast<std::uint8_t>(8 * item_size(dtype)), 1};
}

DType to_dtype(DataType type) {
  if (type.lanes != 1) fail<ExchangeError>("unsupported dtype: vectors of {} lanes", type.lanes);
  for (std::size_t number = 0; number < kDTypes.size(); ++number) {
    const DataType own = from_dtype(static_cast<DType>(number));
    if (own.code == type.code && own.bits == type.bits) return static_cast<DType>(number);
  }
  fail<ExchangeError>("unsupported dtype {}{} (DLPack's type code {}); cast the array first",
                      type.code < kTypeNames.size() ? kTypeNames[type.code] : "float", type.bits,
                      type.code);
}

template <class Managed>
std::shared_ptr<void> owner_of(Managed* managed) {
  return std::shared_ptr<Managed>(managed, [](Managed* self) {
    if (self->deleter != nullptr) self->deleter(self);
  });
}

ForeignArray describe(const Tensor& tensor, bool is_read_only, std::shared_ptr<void> owner) {
  if (tensor.rank < 0) fail<ExchangeError>("the tensor has {} axes", tensor.rank);
  const auto by_axis = [&](const std::int64_t* first) {
    return Shape(std::span(first, tensor.rank));
  };
  return {.data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset,
          .dtype = to_dtype(tensor.dtype),
          .shape = by_axis(tensor.shape),
          .strides = tensor.strides ? std::optional(by_axis(tensor.strides)) : std::nullopt,
          .device = to_device_id(tensor.device),
          .is_read_only = is_read_only,
          .owner = std::move(owner)};
}

template <class Managed>
Managed* make_managed(ForeignArray array) {
  struct Context {
    Managed managed;
    ForeignArray array;
    Shape strides;
  };
  const Shape strides = array.strides.value_or(dense_strides(array.shape));
  auto* context = new Context{{}, std::move(array), strides};
  ForeignArray& kept = context->array;
  Managed& managed = context->managed;
  managed.tensor = {.data = kept.data,
                    .device = from_device_id(kept.device),
                    .rank = kept.shape.rank(),
                    .dtype = from_dtype(kept.dtype),
                    .shape = &kept.shape[0],
                    .strides = &context->strides[0],
                    .byte_offset = 0};
  managed.context = context;
  managed.deleter = [](Managed* self) { delete static_cast<Context*>(self->context); };
  return &managed;
}

}  // namespace

DeviceId to_device_id(Device device) {
  if (device.type == kCpu || device.type == kCudaHost) return DeviceId::cpu();
  if (device.type == kCuda || device.type == kCudaManaged) return DeviceId::cuda(device.index);
  const bool is_named = device.type > 0 && std::cmp_less(device.type, kDeviceNames.size()) &&
                        !kDeviceNames[device.type].empty();
  fail<ExchangeError>("unsupported device: {} (DLPack's device type {}); brazen has CPU and CUDA",
                      is_named ? kDeviceNames[device.type] : "unknown", device.type);
}

Device from_device_id(DeviceId device) {
  return device.is_cuda() ? Device{kCuda, device.index()} : Device{kCpu, 0};
}

ForeignArray unpack(ManagedTensorVersioned* managed) {
  std::shared_ptr<void> owner = owner_of(managed);
  if (managed->version.major != kVersion.major) {
    fail<ExchangeError>("the tensor is of DLPack {}.{}, and brazen reads {}.x",
                        managed->version.major, managed->version.minor, kVersion.major);
  }
  return describe(managed->tensor, (managed->flags & kReadOnly) != 0, std::move(owner));
}

ForeignArray unpack(ManagedTensor* managed) {
  return describe(managed->tensor, /*is_read_only=*/true, owner_of(managed));
}

ManagedTensorVersioned* pack(ForeignArray array, bool is_copied) {
  const std::uint64_t flags = (array.is_read_only ? kReadOnly : 0) | (is_copied ? kIsCopied : 0);
  auto* managed = make_managed<ManagedTensorVersioned>(std::move(array));
  managed->version = kVersion;
  managed->flags = flags;
  return managed;
}

ManagedTensor* pack_without_version(ForeignArray array) {
  if (array.is_read_only) {
    fail<ExchangeError>("the memory is read-only, which only DLPack 1.0 and later can say");
  }
  return make_managed<ManagedTensor>(std::move(array));
}

}  // namespace brazen::dlpack
