// Settings that are read when a node is recorded.
#pragma once

#include <cstdint>
#include <optional>

#include "core/device.h"
#include "core/dtype.h"

namespace brazen {

enum class Tier : std::uint8_t { automatic, compiled };

struct Flags {
  bool lazy_execution = true;  // false: every op is evaluated before it returns
  bool no_fuse = false;        // true: every primitive is its own kernel
  Tier tier = Tier::automatic;
  DType default_float = DType::float32;
  bool use_cuda = false;
  int device_id = 0;     // the GPU that use_cuda means
  bool no_grad = false;  // true: no gradient passes through the ops
  // The bytes that history may pin. By default, 64 MiB or twice those of the live arrays.
  std::optional<std::int64_t> history_budget{};

  DeviceId device() const { return use_cuda ? DeviceId::cuda(device_id) : DeviceId::cpu(); }
};

namespace detail {
inline constinit Flags process_flags;
inline constinit thread_local Flags* scoped_flags = nullptr;
}  // namespace detail

// The flags of this thread's innermost FlagScope, or else those of the process.
inline Flags& flags() {
  return detail::scoped_flags != nullptr ? *detail::scoped_flags : detail::process_flags;
}

// Gives this thread its own copy of the flags until the scope ends. Scopes must nest.
class FlagScope {
 public:
  explicit FlagScope(const Flags& initial = flags())
      : flags_(initial), outer_(detail::scoped_flags) {
    detail::scoped_flags = &flags_;
  }
  ~FlagScope() { detail::scoped_flags = outer_; }
  FlagScope(const FlagScope&) = delete;
  FlagScope& operator=(const FlagScope&) = delete;

 private:
  Flags flags_;
  Flags* outer_;
};

}  // namespace brazen
