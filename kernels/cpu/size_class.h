// Requests are rounded up to a few hundred sizes, so that a freed block fits a later request.
#pragma once

#include <bit>
#include <cstddef>

namespace brazen::cpu {

inline constexpr std::size_t kBlockAlignment = 64;

struct SizeClass {
  std::size_t index;
  std::size_t bytes;
};

// Steps of 64 bytes up to 2 KiB, then 16 steps to each doubling: at most 6.25% is wasted.
// `bytes` is from 1 to 2^63.
constexpr SizeClass size_class(std::size_t bytes) {
  const std::size_t last = bytes - 1;
  const std::size_t doublings = std::bit_width(last | 1024) - 11;
  const std::size_t step = last >> (doublings + 6);
  return {.index = doublings * 16 + step, .bytes = (step + 1) << (doublings + 6)};
}

}  // namespace brazen::cpu
