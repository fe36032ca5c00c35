#include "kernels/cuda/module.h"

#include <fmt/format.h>

#include "core/error.h"

namespace brazen::cuda {

Module::Module(Stream& stream, const std::string& cubin, Names names)
    : stream_(stream), names_(std::move(names)) {
  const Stream::Scope scope(stream);
  const Status status =
      stream.with_memory([&] { return stream.api.cuModuleLoadData(&module_, cubin.data()); });
  if (status == kSuccess) return;
  stream.wait();  // If an earlier kernel is at fault, this says which.
  throw CompileError("cannot load a compiled kernel: " + describe(stream.api, status));
}

Module::~Module() {
  if (is_forked_child()) return;
  const Stream::Scope scope(stream_);
  stream_.api.cuStreamSynchronize(stream_.handle());  // Its kernels may still be queued.
  stream_.api.cuModuleUnload(module_);
}

void* Module::symbol(const char* name) const {
  if (const auto mangled = names_.find(name); mangled != names_.end())
    name = mangled->second.c_str();
  const Stream::Scope scope(stream_);
  Handle function = nullptr;
  const Status status = stream_.with_memory(
      [&] { return stream_.api.cuModuleGetFunction(&function, module_, name); });
  if (status == kSuccess) return function;
  stream_.wait();
  throw CompileError(
      fmt::format("cannot load the kernel '{}': {}", name, describe(stream_.api, status)));
}

}  // namespace brazen::cuda
