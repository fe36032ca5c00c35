// Drives NVRTC to turn generated source into a cubin for one GPU's own architecture.
#pragma once

#include <string>
#include <vector>

#include "jit/compile/toolchain.h"
#include "kernels/cuda/gpu.h"

namespace brazen::jit {

// The options that every kernel is compiled with.
std::vector<std::string> nvrtc_options(int architecture);

class CudaCompiler final : public Toolchain {
 public:
  explicit CudaCompiler(cuda::Gpu& gpu);
  // For kernels that are not extern "C". Each of `kernels` is an expression for the address of one,
  // and then its name in the module.
  CudaCompiler(cuda::Gpu& gpu, std::vector<std::string> options, std::vector<std::string> kernels);

  const std::string& options() const override { return joined_options_; }
  const std::string& identity() const override { return identity_; }
  std::string compile(std::string_view source) const override;
  ModuleRef load(const std::filesystem::path& file) const override;

 private:
  cuda::Gpu& gpu_;
  const cuda::Nvrtc& nvrtc_;
  std::vector<std::string> options_;
  std::vector<std::string> kernels_;
  std::string joined_options_;
  std::string identity_;
};

}  // namespace brazen::jit
