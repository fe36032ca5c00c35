// Values of any dtype as doubles, for reference loops.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "core/dtype.h"

namespace brazen::emulator {

struct Bfloat16 {
  std::uint16_t bits = 0;

  Bfloat16() = default;
  explicit Bfloat16(double value) {
    const auto wide = std::bit_cast<std::uint32_t>(static_cast<float>(value));
    bits = (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
  }
  explicit operator double() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

// Calls visit() with a value of the dtype.
void with_type(DType dtype, const auto& visit) {
  if (dtype == DType::float16) visit(_Float16{});
  if (dtype == DType::bfloat16) visit(Bfloat16{});
  if (dtype == DType::float32) visit(float{});
  if (dtype == DType::float64) visit(double{});
  if (dtype == DType::int8) visit(std::int8_t{});
  if (dtype == DType::int32) visit(std::int32_t{});
  if (dtype == DType::uint32) visit(std::uint32_t{});
}

// Floats round, and integers wrap.
inline std::string encode(DType dtype, std::span<const double> values) {
  std::string bytes;
  with_type(dtype, [&]<class T>(T /*example*/) {
    for (const double value : values) {
      const T element = std::is_integral_v<T> ? T(static_cast<std::int64_t>(value)) : T(value);
      bytes.append(reinterpret_cast<const char*>(&element), sizeof element);
    }
  });
  return bytes;
}

inline std::vector<double> decode(DType dtype, const std::string& bytes) {
  std::vector<double> values;
  with_type(dtype, [&]<class T>(T element) {
    for (std::size_t at = 0; at < bytes.size(); at += sizeof element) {
      std::memcpy(static_cast<void*>(&element), &bytes[at], sizeof element);
      values.push_back(static_cast<double>(element));
    }
  });
  return values;
}

}  // namespace brazen::emulator
