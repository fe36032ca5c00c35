// What the programs' C++ forms share. Each header here follows the Python file of its name.
#pragma once

#include <brazen/brazen.h>

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace programs {

using namespace brazen;  // NOLINT(*-using-namespace): these read as the Python does.

using Inputs = std::span<const Array>;
using Outputs = std::vector<Array>;
using Programs = std::map<std::string, Outputs (*)(Inputs)>;

inline constexpr Slice kAll{};
inline constexpr Slice kInner{1, -1};
inline constexpr NewAxis kNew{};

constexpr Slice from(std::int64_t start) { return {.start = start}; }
constexpr Slice until(std::int64_t stop) { return {.stop = stop}; }
constexpr Slice every_other(std::int64_t start) { return {.start = start, .step = 2}; }

inline Array copy(const Array& x) { return astype(x, x.dtype()); }
inline Array as_float32(const Array& x) { return astype(x, DType::float32); }

// The sum of the four around each inner cell.
inline Array neighbours(const Array& u) {
  return slice(u, {from(2), kInner}) + slice(u, {until(-2), kInner}) + slice(u, {kInner, from(2)}) +
         slice(u, {kInner, until(-2)});
}

}  // namespace programs
