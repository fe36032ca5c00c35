#include "core/shape.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/error.h"

namespace brazen {
namespace {

[[noreturn]] void refuse(const Shape& shape, std::string_view fault) {
  throw ValueError(fmt::format("shape {} {}", to_string(shape), fault));
}

}  // namespace

void Shape::throw_too_many_axes() {
  throw ValueError(fmt::format("an array can have at most {} axes", kMaxRank));
}

std::string to_string(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.rank() == 1 ? "," : "");
}

std::int64_t checked_byte_count(const Shape& shape, int item_size) {
  std::int64_t bytes = item_size;
  bool empty = false;
  for (const std::int64_t extent : shape) {
    if (extent < 0) refuse(shape, "has a negative extent");
    if (extent == 0) {
      empty = true;
    } else if (__builtin_mul_overflow(bytes, extent, &bytes)) {
      refuse(shape, "is too large: its element count overflows a 64-bit size in bytes");
    }
  }
  return empty ? 0 : bytes;
}

}  // namespace brazen
