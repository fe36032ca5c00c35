// Internal: integers that name one of so many classes or rows, and so never count from the end.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/array.h"

namespace brazen {

struct Labels {
  Array values;                               // int32 or int64, and in range or marked to fail
  std::optional<Array> is_ignored;            // if any may be; their values are 0
  std::optional<std::int64_t> ignored_count;  // if the host knows it
};

// Throws IndexError, which calls one a `noun`. Labels that are pending on the CPU are evaluated
// for that, since a late failure would stick to all that a training step updates.
Labels checked_labels(const Array& given, std::int64_t count, std::string_view noun,
                      std::optional<std::int64_t> ignored = {});

}  // namespace brazen
