// DLPack 1.x. The structs have the layout that its specification gives, so a pointer to one of
// dlpack.h's can be cast to its namesake here.
#pragma once

#include <cstdint>

#include "ops/foreign.h"

namespace brazen::dlpack {

struct Version {
  std::uint32_t major;
  std::uint32_t minor;
};
inline constexpr Version kVersion = {1, 0};

struct Device {
  std::int32_t type;
  std::int32_t index;
};

struct DataType {
  std::uint8_t code;
  std::uint8_t bits;
  std::uint16_t lanes;
};

struct Tensor {
  void* data;
  Device device;
  std::int32_t rank;
  DataType dtype;
  std::int64_t* shape;
  std::int64_t* strides;  // in elements; null if dense and row-major
  std::uint64_t byte_offset;
};

// The form from before version 1, which has no flags.
struct ManagedTensor {
  Tensor tensor;
  void* context;
  void (*deleter)(ManagedTensor*);
};

inline constexpr std::uint64_t kReadOnly = 1;
inline constexpr std::uint64_t kIsCopied = 2;

struct ManagedTensorVersioned {
  Version version;
  void* context;
  void (*deleter)(ManagedTensorVersioned*);
  std::uint64_t flags;
  Tensor tensor;
};

// Pinned memory counts as the host's, and managed memory as its GPU's. This and unpack throw an
// ExchangeError that names a device, dtype or version that brazen does not have.
DeviceId to_device_id(Device device);
Device from_device_id(DeviceId device);

// The result's owner calls the deleter, as does a failure. A tensor without flags is read-only,
// since it cannot say that it is not.
ForeignArray unpack(ManagedTensorVersioned* managed);
ForeignArray unpack(ManagedTensor* managed);

// The deleter may be called on any thread. The form without flags refuses read-only memory.
ManagedTensorVersioned* pack(ForeignArray array, bool is_copied);
ManagedTensor* pack_without_version(ForeignArray array);

}  // namespace brazen::dlpack
