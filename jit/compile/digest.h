// The 128-bit hash behind cache keys and checksums. It guards against accidents; file permissions
// guard against other users.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace brazen::jit {

struct Digest {
  std::uint64_t high;
  std::uint64_t low;

  static Digest of(std::string_view bytes);

  std::string hex() const;

  auto operator<=>(const Digest&) const = default;
};

}  // namespace brazen::jit
