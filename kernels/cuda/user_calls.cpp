#include "kernels/cuda/user_calls.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "core/buffer.h"
#include "core/error.h"

namespace brazen::cuda {
namespace {

// Of every GPU since sm_30.
constexpr std::array<unsigned, 3> kLargestGrid = {0x7fffffff, 65535, 65535};
constexpr std::array<unsigned, 3> kLargestBlock = {1024, 1024, 64};

struct Allocation {
  user::Memory kind;
  std::unique_ptr<Buffer> pooled;
};
// Ops run one at a time. Never destroyed: the driver may be gone by then.
auto& allocations = *new std::map<void*, Allocation>;

Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

void check_sizes(const UserKernel& kernel, const Grid& grid, unsigned long shared_bytes) {
  const auto refuse = [&](const std::string& reason) {
    throw ValueError(fmt::format("cannot launch {}<<<({}), ({})>>>: {}", kernel.name,
                                 fmt::join(grid.blocks, ", "), fmt::join(grid.threads, ", "),
                                 reason));
  };
  for (int axis = 0; axis < 3; ++axis) {
    const char name = "xyz"[axis];
    if (grid.blocks[axis] > kLargestGrid[axis])
      refuse(fmt::format("a grid's {} can be at most {}", name, kLargestGrid[axis]));
    if (grid.threads[axis] > kLargestBlock[axis])
      refuse(fmt::format("a block's {} can be at most {}", name, kLargestBlock[axis]));
  }
  const unsigned threads = grid.threads[0] * grid.threads[1] * grid.threads[2];
  if (std::cmp_greater(threads, kernel.most_threads)) {
    refuse(
        fmt::format("a block has {} threads, and the GPU, the kernel's registers or its "
                    "__launch_bounds__ allow {}",
                    threads, kernel.most_threads));
  }
  if (std::cmp_greater(shared_bytes, kernel.most_dynamic_bytes)) {
    refuse(fmt::format("it asks for {} bytes of dynamic shared memory, and the GPU has room for {}",
                       shared_bytes, kernel.most_dynamic_bytes));
  }
}

}  // namespace

UserKernel::UserKernel(Stream& stream, std::string name, Handle function)
    : name(std::move(name)), function(function) {
  const Stream::Scope scope(stream);
  constexpr std::string_view kAction = "reading a kernel's limits";
  const auto attribute = [&](int which) {
    int value = 0;
    stream.check(stream.api.cuFuncGetAttribute(&value, which, function), kAction);
    return value;
  };
  stream.check(
      stream.api.cuDeviceGetAttribute(&most_dynamic_bytes, kMostSharedBytes, stream.device()),
      kAction);
  most_dynamic_bytes -= attribute(kKernelStaticBytes);
  most_threads = attribute(kKernelMostThreads);
  allowed_dynamic_bytes = attribute(kKernelDynamicBytes);
}

void UserCalls::launch(const user::KernelRecord& record, const user::LaunchRecord& sizes,
                       void** arguments) {
  UserKernel& kernel = kernels_.at(&record);
  const Grid grid{std::to_array(sizes.grid), std::to_array(sizes.block),
                  static_cast<unsigned>(sizes.shared_bytes)};
  check_sizes(kernel, grid, sizes.shared_bytes);
  if (std::ranges::contains(grid.blocks, 0U) || std::ranges::contains(grid.threads, 0U)) return;
  if (const int bytes = static_cast<int>(grid.shared_bytes); bytes > kernel.allowed_dynamic_bytes) {
    stream_.check(stream_.api.cuFuncSetAttribute(kernel.function, kKernelDynamicBytes, bytes),
                  "allowing a kernel more shared memory");
    kernel.allowed_dynamic_bytes = bytes;
  }
  stream_.launch(kernel.function, grid, arguments, origin_);
}

void* UserCalls::allocate(user::Memory kind, unsigned long bytes) {
  if (bytes == 0) return nullptr;
  Allocation allocation{kind, nullptr};
  void* address = nullptr;
  if (kind == user::Memory::device) {
    allocation.pooled = std::make_unique<Buffer>(gpu_.memory, bytes);
    address = allocation.pooled->data();
  } else {
    const auto ask = [&] {
      if (kind == user::Memory::pinned) return stream_.api.cuMemHostAlloc(&address, bytes, 0);
      Address managed = 0;
      const Status status = stream_.api.cuMemAllocManaged(&managed, bytes, kAttachGlobally);
      address = reinterpret_cast<void*>(managed);  // NOLINT(performance-no-int-to-ptr)
      return status;
    };
    stream_.check(stream_.with_memory(ask, bytes), "allocating memory");
  }
  allocations[address] = std::move(allocation);
  return address;
}

void UserCalls::release(void* address) {
  if (address == nullptr) return;
  const auto entry = allocations.extract(address);
  if (!entry)
    throw ValueError("cudaFree got an address that was not allocated, or was freed before");
  const user::Memory kind = entry.mapped().kind;
  if (kind == user::Memory::device) return;  // The pool hands it out in the stream's order.
  wait();
  stream_.check(kind == user::Memory::pinned ? stream_.api.cuMemFreeHost(address)
                                             : stream_.api.cuMemFree(address_of(address)),
                "freeing memory");
}

void UserCalls::copy(void* destination, const void* source, unsigned long bytes) {
  if (bytes != 0) stream_.copy(destination, source, bytes);
}

void UserCalls::fill(void* destination, int byte, unsigned long bytes) {
  if (bytes == 0) return;
  stream_.check(stream_.api.cuMemsetD8Async(address_of(destination), byte, bytes, stream_.handle()),
                "setting memory");
  // The host may read its own memory next.
  const auto next = allocations.upper_bound(destination);
  if (next != allocations.begin() && std::prev(next)->second.kind == user::Memory::pinned) wait();
}

void UserCalls::finish() {
  if (kernels_.empty()) stream_.note_launch(origin_);
}

}  // namespace brazen::cuda
