// Compiles with NVIDIA's own NVRTC, which needs no GPU.
#pragma once

#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>

#include <string>
#include <vector>

namespace brazen::emulator {

struct Compiled {
  std::string ptx;
  std::string complaint;  // if it failed or spilled a register
};

// A source with named `kernels` is a user's, and may spill.
inline Compiled compile_for_gpu(const std::string& source, std::vector<std::string> options,
                                int architecture, const std::vector<std::string>& kernels = {}) {
  std::erase_if(options,
                [](const std::string& option) { return option.starts_with("--gpu-architecture"); });
  options.push_back("--gpu-architecture=sm_" + std::to_string(architecture));
  options.emplace_back("--ptxas-options=--warn-on-spills");
  // Its cache is in the driver, and it crashes on one that has none.
  if (CUDA_VERSION >= 12090) options.emplace_back("--no-cache");
  std::vector<const char*> texts;
  texts.reserve(options.size());
  for (const std::string& option : options) texts.push_back(option.c_str());

#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(dlopen(REAL_NVRTC, RTLD_NOW), #name))
  nvrtcProgram program = nullptr;
  const auto output = [&](auto read_size, auto read) {
    std::size_t size = 0;
    read_size(program, &size);
    std::vector<char> text(size + 1);
    read(program, text.data());
    return std::string(text.data());
  };
  REAL(nvrtcCreateProgram)(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr);
  for (const std::string& kernel : kernels) REAL(nvrtcAddNameExpression)(program, kernel.c_str());
  nvrtcResult result = REAL(nvrtcCompileProgram)(program, texts.size(), texts.data());
  for (const std::string& kernel : kernels) {
    const char* name = nullptr;
    if (result == NVRTC_SUCCESS) result = REAL(nvrtcGetLoweredName)(program, kernel.c_str(), &name);
  }
  const std::string log = output(REAL(nvrtcGetProgramLogSize), REAL(nvrtcGetProgramLog));
  Compiled compiled{output(REAL(nvrtcGetPTXSize), REAL(nvrtcGetPTX)), ""};
  REAL(nvrtcDestroyProgram)(&program);
  if (result != NVRTC_SUCCESS || (kernels.empty() && log.contains("spill"))) {
    compiled.complaint = "for sm_" + std::to_string(architecture) + ": " + log;
  }
  return compiled;
}

}  // namespace brazen::emulator
