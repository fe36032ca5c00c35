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
  return {fmt::format("--gpu-architecture=sm_{}", architecture), "--std=c++17", "--fmad=false",
          // The header of an element-wise op is plain C++, which serves the CPU too.
          "--device-as-default-execution-space"};
}

CudaCompiler::CudaCompiler(cuda::Gpu& gpu)
    : CudaCompiler(gpu, nvrtc_options(gpu.properties.architecture), {}) {}

CudaCompiler::CudaCompiler(cuda::Gpu& gpu, std::vector<std::string> options,
                           std::vector<std::string> kernels)
    : gpu_(gpu),
      nvrtc_(cuda::nvrtc(gpu.stream.api.version)),
      options_(std::move(options)),
      kernels_(std::move(kernels)),
      joined_options_(fmt::format("{}\n{}\n", fmt::join(options_, " "), fmt::join(kernels_, "\n"))),
      identity_(fmt::format("NVRTC {}\n{}\n", nvrtc_.version, fingerprint(nvrtc_.file))) {}

// The object is a line with the mangled name of each of `kernels_`, and then the cubin.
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
  for (const std::string& kernel : kernels_) {
    if (status == cuda::kSuccess) status = nvrtc_.nvrtcAddNameExpression(program, kernel.c_str());
  }
  if (status == cuda::kSuccess) {
    status = nvrtc_.nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());
  }
  std::string names;
  for (const std::string& kernel : kernels_) {
    const char* name = "";
    if (status == cuda::kSuccess)
      status = nvrtc_.nvrtcGetLoweredName(program, kernel.c_str(), &name);
    names.append(name).push_back('\n');
  }
  if (status == cuda::kSuccess)
    return names + output(nvrtc_.nvrtcGetCUBINSize, nvrtc_.nvrtcGetCUBIN);
  const std::string log = output(nvrtc_.nvrtcGetProgramLogSize, nvrtc_.nvrtcGetProgramLog);
  throw CompileError(fmt::format("cannot compile a kernel for sm_{}: {} failed with status {}\n{}",
                                 gpu_.properties.architecture, nvrtc_.file.string(), status,
                                 log.substr(0, std::min(log.find('\0'), kLongestMessage))));
}

ModuleRef CudaCompiler::load(const std::filesystem::path& file) const {
  std::optional<std::string> object = read_file(file);
  if (!object) throw CompileError("cannot read the compiled kernel " + file.string());
  cuda::Module::Names names;
  std::size_t at = 0;
  for (const std::string& kernel : kernels_) {
    const std::size_t end = object->find('\n', at);
    names[kernel] = object->substr(at, end - at);
    at = end + 1;
  }
  return std::make_shared<cuda::Module>(gpu_.stream, object->erase(0, at), std::move(names));
}

}  // namespace brazen::jit
