// Opens NVIDIA's libraries on first use, so that one build works with or without them.
#pragma once

#include <filesystem>
#include <string>

#include "kernels/cuda/api.h"
#include "kernels/cuda/cublas_api.h"
#include "kernels/cuda/cudnn_api.h"
#include "kernels/cuda/cufft_api.h"

namespace brazen::cuda {

// Kernels may take more than 4 KiB of parameters from this version on.
inline constexpr int kOldestVersion = 12010;

struct Driver : DriverApi {
  int version;  // 1000 * major + 10 * minor, as is NVRTC's
  int device_count;
};

struct Nvrtc : NvrtcApi {
  int version;
  std::filesystem::path file;
};

// Such as "12.1".
std::string version_text(int version);

// These throw a DeviceError that says what is missing and how to get it. The driver is initialised,
// and NVRTC is the newest whose code a driver of that version can load.
const Driver& driver();
const Nvrtc& nvrtc(int driver_version);

// Null if the library is missing or too old, or if its variable, such as BRAZEN_CUDNN, is "none".
const cublas::Api* cublas_library();
const cudnn::Api* cudnn_library();
const cufft::Api* cufft_library();

// The folder of the toolkit's headers that go with NVRTC, or an empty path.
std::filesystem::path header_folder(int driver_version);

// A folder that may hold NVIDIA's wheels, such as Python's site-packages.
void add_package_folder(const std::filesystem::path& folder);

// Whether this process was forked from one that had opened the driver, which it then cannot use.
bool is_forked_child();

// Such as "CUDA_ERROR_NO_DEVICE: no CUDA-capable device is detected".
std::string describe(const DriverApi& api, Status status);

}  // namespace brazen::cuda
