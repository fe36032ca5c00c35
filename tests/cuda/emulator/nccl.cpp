// Stands in for NCCL between processes of one machine, which pass files in a folder that the
// identifier names. See stand_ins.h.
#pragma GCC visibility push(default)
#include <cuda.h>
#include <nccl.h>
#pragma GCC visibility pop

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "tests/cuda/emulator/stand_ins.h"

using namespace brazen;
using namespace brazen::emulator;

struct ncclComm {
  std::filesystem::path folder;
  int rank;
  int size;
  CUcontext context = current_context();
  int round = 0;

  std::vector<std::string> exchange(const std::string& own) {
    const auto file = [&](int from, int to) {
      return folder / (std::to_string(round) + "-" + std::to_string(from * size + to));
    };
    const std::filesystem::path draft = folder / ("draft-" + std::to_string(rank));
    for (int other = 0; other < size; ++other) {
      std::ofstream(draft, std::ios::binary) << own;
      std::filesystem::rename(draft, file(rank, other));
    }
    std::vector<std::string> all;
    for (int other = 0; other < size; ++other) {
      for (int naps = 0; !std::filesystem::exists(file(other, rank)); ++naps) {
        demand(naps < 60'000, "a rank has not come");
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
      std::ostringstream bytes;
      bytes << std::ifstream(file(other, rank), std::ios::binary).rdbuf();
      all.push_back(bytes.str());
      std::filesystem::remove(file(other, rank));
      demand(all.back().size() == own.size(), "the ranks disagree on the count");
    }
    ++round;
    return all;
  }

  // `combine` takes every rank's bytes to those of the result.
  ncclResult_t run(const void* own, std::size_t count, void* result, CUstream stream,
                   const auto& combine) {
    if (planted_status() != 0) return static_cast<ncclResult_t>(planted_status());
    demand(context == current_context() && stream != nullptr, "the wrong context, or no stream");
    std::string bytes(count, '\0');
    cuMemcpyDtoHAsync(bytes.data(), reinterpret_cast<CUdeviceptr>(own), count, stream);
    cuStreamSynchronize(stream);
    bytes = combine(exchange(bytes));
    cuMemcpyHtoDAsync(reinterpret_cast<CUdeviceptr>(result), bytes.data(), bytes.size(), stream);
    return cuStreamSynchronize(stream) == CUDA_SUCCESS ? ncclSuccess : ncclUnhandledCudaError;
  }
};

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  const std::string folder = std::filesystem::temp_directory_path() / "nccl-XXXXXX";
  *id = {};
  folder.copy(id->internal, sizeof(id->internal) - 1);
  return mkdtemp(id->internal) != nullptr ? ncclSuccess : ncclSystemError;
}

ncclResult_t ncclCommInitRank(ncclComm_t* communicator, int size, ncclUniqueId id, int rank) {
  demand(current_context() != nullptr, "there is no context to say which GPU");
  ncclComm opened{id.internal, rank, size};
  CUcontext first = nullptr;
  cuDevicePrimaryCtxRetain(&first, 0);
  const std::vector<std::string> gpus = opened.exchange(opened.context == first ? "0" : "1");
  for (const std::string& one : gpus) {
    if (std::ranges::count(gpus, one) > 1) return ncclInvalidUsage;
  }
  *communicator = new ncclComm(opened);
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* own, void* result, size_t count, ncclDataType_t type,
                           ncclRedOp_t op, ncclComm_t communicator, cudaStream_t stream) {
  demand(op == ncclSum && (type == ncclFloat32 || type == ncclFloat64), "it is not emulated");
  const DType dtype = type == ncclFloat32 ? DType::float32 : DType::float64;
  return communicator->run(own, count * item_size(dtype), result, stream, [&](const auto& all) {
    std::vector<double> total(count);
    for (const std::string& bytes : all)
      std::ranges::transform(total, decode(dtype, bytes), total.begin(), std::plus());
    return encode(dtype, total);
  });
}

ncclResult_t ncclAllGather(const void* own, void* result, size_t count, ncclDataType_t type,
                           ncclComm_t communicator, cudaStream_t stream) {
  demand(type == ncclUint8, "it is not emulated");
  return communicator->run(own, count, result, stream, [](const auto& all) {
    return std::ranges::fold_left(all, std::string(), std::plus());
  });
}

ncclResult_t ncclBroadcast(const void* own, void* result, size_t count, ncclDataType_t type,
                           int root, ncclComm_t communicator, cudaStream_t stream) {
  demand(type == ncclUint8, "it is not emulated");
  return communicator->run(own, count, result, stream,
                           [&](const auto& all) { return all.at(root); });
}
