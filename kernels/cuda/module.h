// A compiled kernel's cubin, loaded on one GPU.
#pragma once

#include <string>

#include "kernels/cuda/stream.h"
#include "kernels/module.h"

namespace brazen::cuda {

class Module final : public brazen::Module {
 public:
  // Bytes after the cubin's end are ignored. Throws CompileError if it cannot be loaded.
  Module(Stream& stream, const std::string& cubin);
  ~Module() override;
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  void* symbol(const char* name) const override;

 private:
  Stream& stream_;
  Handle module_ = nullptr;
};

}  // namespace brazen::cuda
