// Writing to arrays. Every copy of the handle, its base and the base's views see the write, and
// what was recorded before keeps the old values. If one of these throws, nothing is written.
#pragma once

#include <initializer_list>
#include <span>

#include "ops/indexing.h"

namespace brazen {

// `target[indices] = values`, which are cast and broadcast. Where an index repeats, the last value
// stays. Index arrays that are not on the host are evaluated, to check them.
void assign(const Array& target, std::span<const Index> indices, const Operand& given);
inline void assign(const Array& target, std::initializer_list<Index> indices,
                   const Operand& values) {
  assign(target, std::span(indices), values);
}
inline void assign(const Array& target, const Operand& values) { assign(target, {}, values); }

// `target[indices] += values`, but an index that repeats adds each of its values, in order.
void add_at(const Array& target, std::span<const Index> indices, const Operand& given);
inline void add_at(const Array& target, std::initializer_list<Index> indices,
                   const Operand& values) {
  add_at(target, std::span(indices), values);
}

// Assigns where take_along_axis would read.
void put_along_axis(const Array& target, const Array& indices, const Operand& given,
                    std::int64_t axis);

// New arrays: `x` with the values written, or added, where gather would read. Their indices are
// checked as gather's are.
Array scatter(const Operand& x, std::int64_t axis, const Array& indices, const Operand& values);
Array scatter_add(const Operand& x, std::int64_t axis, const Array& indices, const Operand& values);

}  // namespace brazen
