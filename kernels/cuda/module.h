// A compiled kernel's cubin, loaded on one GPU.
#pragma once

#include <map>
#include <string>

#include "kernels/cuda/stream.h"
#include "kernels/module.h"

namespace brazen::cuda {

class Module final : public brazen::Module {
 public:
  // From what symbol() is asked for to a mangled name, where they differ.
  using Names = std::map<std::string, std::string, std::less<>>;

  // Bytes after the cubin's end are ignored. Throws CompileError if it cannot be loaded.
  Module(Stream& stream, const std::string& cubin, Names names = {});
  ~Module() override;
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  void* symbol(const char* name) const override;

 private:
  Stream& stream_;
  Names names_;
  Handle module_ = nullptr;
};

}  // namespace brazen::cuda
