#include "ops/extremes.h"

#include <algorithm>
#include <cstdint>
#include <span>

#include "ops/evaluation.h"
#include "ops/host.h"
#include "ops/reductions.h"

namespace brazen {
namespace {

template <class T>
std::pair<Scalar, Scalar> extremes_of(const Buffer& buffer) {
  const std::span values(static_cast<const T*>(buffer.data()), buffer.bytes() / sizeof(T));
  T lowest = values.front();
  T highest = values.front();
  for (const T value : values) {
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
  }
  return {lowest, highest};
}

template <class T, class... Others>
std::pair<Scalar, Scalar> by_dtype(const Buffer& values, DType dtype) {
  if constexpr (sizeof...(Others) != 0) {
    if (dtype != dtype_of<T>) return by_dtype<Others...>(values, dtype);
  }
  return extremes_of<T>(values);
}

}  // namespace

// A bool is read as the last of these.
std::pair<Scalar, Scalar> extremes(const Buffer& values, DType dtype) {
  return by_dtype<std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint16_t,
                  std::uint32_t, std::uint64_t, std::uint8_t>(values, dtype);
}

std::pair<Scalar, Scalar> extremes(const Array& values) {
  if (!values.device().is_cuda()) return extremes(*host_values(values), values.dtype());
  const Array lowest = min(values);
  const Array highest = max(values);
  sync(values, lowest, highest);
  return {item(lowest), item(highest)};
}

}  // namespace brazen
