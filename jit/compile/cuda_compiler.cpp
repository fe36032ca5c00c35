#include "jit/compile/cuda_compiler.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/error.h"
#include "jit/compile/files.h"
#include "kernels/cuda/module.h"

namespace brazen::jit {

std::vector<std::string> nvrtc_options(int architecture) {
  // Fusion must not change a result. Division, square roots and subnormals are exact by default.
  return {fmt::format("--gpu-architecture=sm_{}", architecture), "--std=c++17", "--fmad=false"};
}

CudaCompiler::CudaCompiler(cuda::Gpu& gpu)
    : gpu_(gpu),
      nvrtc_(cuda::nvrtc(gpu.stream.api.version)),
      options_(nvrtc_options(gpu.properties.architecture)),
      identity_(fmt::format("NVRTC {}\n{}\n{}\n", nvrtc_.version, fingerprint(nvrtc_.file),
                            fmt::join(options_, " "))) {}

std::string CudaCompiler::compile(std::string_view source) const {
  cuda::Handle program = nullptr;
  const std::unique_ptr<cuda::Handle, cuda::Status (*)(cuda::Handle*)> owner(
      &program, nvrtc_.nvrtcDestroyProgram);
  const auto output = [&](auto read_size, auto read) {
    std::size_t size = 0;
    read_size(program, &size);
    std::string bytes(size, '\0');
    read(program, bytes.data());
    return bytes;
  };
  std::vector<const char*> options(options_.size());
  std::ranges::transform(options_, options.begin(), &std::string::c_str);

  cuda::Status status = nvrtc_.nvrtcCreateProgram(&program, std::string(source).c_str(),
                                                  "kernel.cu", 0, nullptr, nullptr);
  if (status == cuda::kSuccess) {
    status = nvrtc_.nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());
  }
  if (status == cuda::kSuccess) return output(nvrtc_.nvrtcGetCUBINSize, nvrtc_.nvrtcGetCUBIN);
  const std::string log = output(nvrtc_.nvrtcGetProgramLogSize, nvrtc_.nvrtcGetProgramLog);
  throw CompileError(fmt::format("cannot compile a kernel for sm_{}: {} failed with status {}\n{}",
                                 gpu_.properties.architecture, nvrtc_.file.string(), status,
                                 log.substr(0, std::min(log.find('\0'), kLongestMessage))));
}

ModuleRef CudaCompiler::load(const std::filesystem::path& file) const {
  const std::optional<std::string> cubin = read_file(file);
  if (!cubin) throw CompileError("cannot read the compiled kernel " + file.string());
  return std::make_shared<cuda::Module>(gpu_.stream, *cubin);
}

}  // namespace brazen::jit
