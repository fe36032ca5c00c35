// Element types and the facts about them that every layer needs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace brazen {

enum class DType : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
};

enum class Kind : std::uint8_t { boolean, signed_integer, unsigned_integer, floating, complex };

struct DTypeInfo {
  std::string_view name;
  std::string_view short_name;  // in the kernel IR and in generated source
  Kind kind;
  int bytes;
};

inline constexpr std::array<DTypeInfo, 15> kDTypes = {{
    {"bool", "b8", Kind::boolean, 1},
    {"int8", "i8", Kind::signed_integer, 1},
    {"int16", "i16", Kind::signed_integer, 2},
    {"int32", "i32", Kind::signed_integer, 4},
    {"int64", "i64", Kind::signed_integer, 8},
    {"uint8", "u8", Kind::unsigned_integer, 1},
    {"uint16", "u16", Kind::unsigned_integer, 2},
    {"uint32", "u32", Kind::unsigned_integer, 4},
    {"uint64", "u64", Kind::unsigned_integer, 8},
    {"float16", "f16", Kind::floating, 2},
    {"bfloat16", "bf16", Kind::floating, 2},
    {"float32", "f32", Kind::floating, 4},
    {"float64", "f64", Kind::floating, 8},
    {"complex64", "c64", Kind::complex, 8},
    {"complex128", "c128", Kind::complex, 16},
}};
// The real dtypes come first. Generated code has no others: it takes a complex value as two parts.
inline constexpr int kRealDTypeCount = std::to_underlying(DType::complex64);

constexpr const DTypeInfo& info(DType dtype) { return kDTypes[std::to_underlying(dtype)]; }
constexpr std::string_view name(DType dtype) { return info(dtype).name; }
constexpr int item_size(DType dtype) { return info(dtype).bytes; }
constexpr bool is_float(DType dtype) { return info(dtype).kind == Kind::floating; }
constexpr bool is_half(DType dtype) { return is_float(dtype) && item_size(dtype) == 2; }
constexpr bool is_integer(DType dtype) { return dtype >= DType::int8 && dtype <= DType::uint64; }
constexpr bool is_complex(DType dtype) { return dtype >= DType::complex64; }
constexpr bool is_inexact(DType dtype) { return dtype >= DType::float16; }  // float or complex

// The dtype of the real and the imaginary part. A real dtype is its own.
constexpr DType part_type(DType dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == DType::complex64 ? DType::float32 : DType::float64;
}
// The narrowest that holds an inexact dtype.
constexpr DType complex_type(DType dtype) {
  return part_type(dtype) == DType::float64 ? DType::complex128 : DType::complex64;
}

}  // namespace brazen
