// Values into and out of arrays. Those coming in are copied, and those going out force a sync.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <span>
#include <vector>

#include "core/array.h"
#include "ops/scalar.h"

namespace brazen {

// Unset host memory for a dense array, to be filled and given to from_host.
BufferRef allocate_host(DType dtype, const Shape& shape);
// An array on the device of the flags.
Array from_host(BufferRef values, DType dtype, const Shape& shape);

// From dense row-major elements of any dtype, at any alignment.
Array from_bytes(std::span<const std::byte> bytes, DType dtype, const Shape& shape);

namespace detail {
Array apply_amp_to_source(Array array);
}  // namespace detail

// From a span, vector, std::array or braced list, in the dtype of its elements unless AMP casts it.
template <class Range>
  requires Element<typename Range::value_type>
Array asarray(const Range& values, const Shape& shape) {
  return detail::apply_amp_to_source(
      from_bytes(std::as_bytes(std::span(std::data(values), std::size(values))),
                 dtype_of<typename Range::value_type>, shape));
}
template <Element T>
Array asarray(std::initializer_list<T> values, const Shape& shape) {
  return asarray(std::span(values), shape);
}

// The same, with one axis.
template <class Range>
  requires Element<typename Range::value_type>
Array asarray(const Range& values) {
  return asarray(values, Shape{std::ssize(values)});
}
template <Element T>
Array asarray(std::initializer_list<T> values) {
  return asarray(std::span(values));
}

// The dense row-major elements, copied only from a GPU, and once. They never change, and must not
// be written to.
BufferRef host_values(const Array& x);

// The element of an array that has exactly one; else throws ValueError.
Scalar item(const Array& x);

// These two convert as Scalar::as does.
template <Element T>
T item(const Array& x) {
  return item(x).as<T>();
}

template <Element T>
std::vector<T> to_vector(const Array& x) {
  const BufferRef buffer = host_values(x);
  const std::int64_t count = x.size();
  if (x.dtype() == dtype_of<T>) {
    const auto* first = static_cast<const T*>(buffer->data());
    return std::vector<T>(first, first + count);
  }
  std::vector<T> values(count);
  for (std::int64_t position = 0; position < count; ++position) {
    values[position] = Scalar::from_element(buffer->data(), position, x.dtype()).as<T>();
  }
  return values;
}

}  // namespace brazen
