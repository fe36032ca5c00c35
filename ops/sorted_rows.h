// Internal: the sorting kernels as ops along the last axis.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "jit/opaque/cuda_sorting.h"
#include "kernels/cpu/sorting/sorting.h"
#include "ops/routine.h"

namespace brazen {

// body(kernels, call) is given cpu::Sorting or jit::GpuSorting. The name must be a literal.
template <class Body>
Array record_sorting(std::string_view name, std::span<const Array> inputs, const ArrayType& output,
                     const Body& body) {
  const auto on_cpu = [=](const RoutineCall& call) { body(cpu::Sorting(), call); };
  const auto on_gpu = [=](const RoutineCall& call) {
    body(jit::GpuSorting(call.device, {call.name, call.site}), call);
  };
  return record_routine(name, inputs, {output}, on_cpu, on_gpu).front();
}

// Throws TypeError for a complex dtype.
void check_ordered(DType dtype);

namespace rows {

// With `ranks`, which ascend and are in range, these two partition.
Array sort(const Array& x, Direction direction, std::vector<std::int64_t> ranks = {});
Array argsort(const Array& x, Direction direction, std::vector<std::int64_t> ranks = {});
Array first_positions(const Array& x, Direction direction, std::int64_t count);
// What the sorted rows have at `ranks`: int64 in range, with one axis or else a row for each of x.
Array pick(const Array& x, const Array& ranks);

// take_along_axis for positions that are in range, with one axis or else a row for each of x.
Array read_at(const Array& x, const Array& positions);
// The inverse, for a permutation of each row.
Array write_at(const Array& values, const Array& positions);
// Zeros of `shape`, plus values of float32 or float64 at their positions.
Array add_at(const Shape& shape, const Array& values, const Array& positions);

}  // namespace rows
}  // namespace brazen
