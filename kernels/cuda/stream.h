// A GPU's primary context and the one stream on which all of brazen's work there is queued.
#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

#include "core/device.h"
#include "core/site.h"
#include "kernels/cuda/libraries.h"

namespace brazen::cuda {

// What a kernel computes, for the message if it fails.
struct Origin {
  std::string_view op;  // a literal
  Site site;
};

struct Grid {
  std::array<unsigned, 3> blocks;
  std::array<unsigned, 3> threads;
  unsigned shared_bytes = 0;
};

class Stream {
 public:
  // Makes the context current, and gives the thread its own back, which another library may rely
  // on.
  class Scope {
   public:
    explicit Scope(const Stream& stream);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    const Stream& stream_;
    Handle outer_ = nullptr;
  };

  explicit Stream(DeviceId id);

  const Driver& api;
  DeviceId id() const { return id_; }
  int device() const { return device_; }  // the driver's handle
  Handle handle() const { return stream_; }

  // Returns before the kernel has run. `parameters` points to each of its arguments.
  void launch(Handle function, const Grid& grid, void** parameters, Origin origin);
  void launch(Handle function, unsigned blocks, unsigned threads, void** parameters,
              Origin origin) {
    launch(function, {{blocks, 1, 1}, {threads, 1, 1}}, parameters, origin);
  }
  // Queues a copy. Either address may be the host's.
  void copy(void* destination, const void* source, std::size_t bytes);
  // For work that a library has queued.
  void note_launch(Origin origin);
  // Waits for all that has been queued.
  void wait();

  // Throws DeviceError unless the status is a success. Any call can be the one that reports the
  // failure of an earlier kernel, so the message names those that may still have been running.
  void check(Status status, std::string_view action) {
    if (status != kSuccess) fail(status, action);
  }

  // For a call that may need device memory. If there is none, it frees what is pooled and tries
  // once more before it throws MemoryError. Any other status is returned.
  template <class Call>
  Status with_memory(const Call& call, std::size_t bytes = 0) {
    Status status = call();
    if (status != kOutOfMemory) return status;
    pool_->empty_cache();
    status = call();
    if (status == kOutOfMemory) fail_for_memory(bytes);
    return status;
  }
  void set_pool(Device& pool) { pool_ = &pool; }

 private:
  [[noreturn]] void fail_for_memory(std::size_t bytes) const;
  [[noreturn]] void fail(Status status, std::string_view action);

  DeviceId id_;
  int device_ = 0;
  Handle context_ = nullptr;
  Handle stream_ = nullptr;
  Device* pool_ = nullptr;

  std::mutex mutex_;
  std::int64_t launched_ = 0;
  std::int64_t finished_ = 0;  // known to have succeeded
  Origin oldest_unfinished_;
  Origin newest_;
};

}  // namespace brazen::cuda
