// Ops that put arrays beside one another or inside a border, or join their ends.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>

#include "ops/operand.h"

namespace brazen {

// Along an existing axis. With std::nullopt, the arrays are flattened first.
Array concat(std::span<const Array> arrays, std::optional<std::int64_t> axis = 0,
             Site site = Site::here());
inline Array concat(std::initializer_list<Array> arrays, std::optional<std::int64_t> axis = 0,
                    Site site = Site::here()) {
  return concat(std::span(arrays), axis, site);
}

// Along a new axis.
Array stack(std::span<const Array> arrays, std::int64_t axis = 0, Site site = Site::here());
inline Array stack(std::initializer_list<Array> arrays, std::int64_t axis = 0,
                   Site site = Site::here()) {
  return stack(std::span(arrays), axis, site);
}

// Moves the elements on by `shift` along the axis, or the flattened array, and those that leave one
// end come in at the other.
Array roll(const Operand& x, std::int64_t shift, std::optional<std::int64_t> axis = {});

struct Padding {
  std::int64_t before = 0;
  std::int64_t after = 0;
};

// One Padding for each axis. `value` is a scalar or a 0-d array, and takes the dtype of `x`.
Array pad(const Operand& x, std::span<const Padding> widths, const Operand& value = 0);
inline Array pad(const Operand& x, std::initializer_list<Padding> widths,
                 const Operand& value = 0) {
  return pad(x, std::span(widths), value);
}

}  // namespace brazen
