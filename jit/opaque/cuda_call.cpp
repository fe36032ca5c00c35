#include "jit/opaque/cuda_call.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>
#include <mutex>

#include "jit/compile/kernel_cache.h"
#include "kernels/cuda/gpu.h"
#include "kernels/cuda/recent.h"
#include "kernels/devices.h"

namespace brazen::jit {
namespace {

constexpr std::string_view kKernel = R"(#include "kernels/cuda/prelude/{4}"

namespace brazen::prelude {{

struct Address {{
  void* address;
  template <class T>
  BRAZEN_INLINE operator T*() const {{ return static_cast<T*>(address); }}
}};

extern "C" __global__ void __launch_bounds__({0}, 1) run(i64 items{1}) {{
  const i64 threads = i64(gridDim.x) * {0};
  for (i64 item = i64(blockIdx.x) * {0} + threadIdx.x; item < items; item += threads) {{
    {2}(item{3});
  }}
}}

}}  // namespace brazen::prelude
)";

struct Loaded {
  ModuleRef module;
  cuda::Handle function;
};

// Writing the source and finding it by its digest would take longer than the launch.
Loaded load(const GpuCall& call, DeviceId device) {
  static constinit std::mutex mutex;
  // Never destroyed: the driver may be gone by then.
  static auto* const loaded = new cuda::Recent<std::pair<int, std::string>, Loaded, 256>;
  std::pair key{device.index(), call.function};
  for (const GpuArgument& argument : call.arguments) key.second += argument.type;
  const std::lock_guard lock(mutex);
  return loaded->find(key, [&] {
    const std::string source = call.source();
    const ModuleRef module = load_modules({&source, 1}, device).front();
    return Loaded{module, module->symbol("run")};
  });
}

}  // namespace

std::string GpuCall::source() const {
  std::string parameters;
  std::string passed;
  int count = 0;
  for (const auto& [type, words] : arguments) {
    std::vector<std::string> values;
    for (const GpuWord& word : words) {
      const std::string name = fmt::format("argument{}", ++count);
      parameters += fmt::format(", {} {}", word.type, name);
      values.push_back(word.type == "void*" ? fmt::format("Address{{{}}}", name) : name);
    }
    passed += type.empty() ? fmt::format(", {}", fmt::join(values, ", "))
                           : fmt::format(",\n        {}{{{}}}", type, fmt::join(values, ", "));
  }
  return fmt::format(kKernel, block_threads, parameters, function, passed, header);
}

void GpuLauncher::launch(const GpuCall& call) const {
  cuda::Gpu& gpu = cuda::gpu(device_);
  // The driver only reads them.
  std::vector<void*> addresses = {const_cast<std::int64_t*>(&call.items)};
  for (const GpuArgument& argument : call.arguments) {
    for (const GpuWord& word : argument.words) {
      addresses.push_back(const_cast<std::uint64_t*>(&word.bits));
    }
  }
  const Loaded kernel = load(call, device_);
  const std::int64_t blocks =
      std::min<std::int64_t>(divide_up(call.items, call.block_threads), gpu.properties.max_blocks);
  gpu.stream.launch(kernel.function, static_cast<int>(blocks), call.block_threads, addresses.data(),
                    origin_);
}

BufferRef GpuLauncher::allocate(std::int64_t bytes) const {
  return std::make_shared<Buffer>(device(device_), bytes);
}

}  // namespace brazen::jit
