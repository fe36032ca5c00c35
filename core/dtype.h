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
};

enum class Kind : std::uint8_t { boolean, signed_integer, unsigned_integer, floating };

struct DTypeInfo {
  std::string_view name;
  std::string_view short_name;  // in the kernel IR and in generated source
  Kind kind;
  int bytes;
};

inline constexpr std::array<DTypeInfo, 13> kDTypes = {{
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
}};

constexpr const DTypeInfo& info(DType dtype) { return kDTypes[std::to_underlying(dtype)]; }
constexpr std::string_view name(DType dtype) { return info(dtype).name; }
constexpr int item_size(DType dtype) { return info(dtype).bytes; }
constexpr bool is_float(DType dtype) { return info(dtype).kind == Kind::floating; }
constexpr bool is_half(DType dtype) { return is_float(dtype) && item_size(dtype) == 2; }
constexpr bool is_integer(DType dtype) { return dtype != DType::boolean && !is_float(dtype); }

}  // namespace brazen
