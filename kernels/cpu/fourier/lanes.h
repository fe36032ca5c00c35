// Transforms a group of lines at once, one in each lane of a vector. Every transform comes down to
// this, and it is all that is built for each instruction set.
#pragma once

#include <cstdint>

#include "kernels/fourier_layout.h"

namespace brazen::cpu::fourier {

// Each side is an array of shape (any, elements of a line, inner), whose lines are numbered in
// row-major order. The sides may be the same array if they have the same shape.
template <class T>
struct LineJob {
  Fourier kind;
  std::int64_t length;  // of the signal
  std::int64_t line_count;
  const T* source;
  std::int64_t source_inner;
  T* destination;
  std::int64_t destination_inner;
  T scale = 1;
  // Unless they are null, result k is multiplied by one of each, or by their conjugates if inverse.
  const T* lane_twiddles = nullptr;   // of shape (length, 2 parts, lanes)
  const T* group_twiddles = nullptr;  // of shape (groups, length, 2 parts)
};

template <class T>
struct LaneRoutines {
  int lanes;
  void* (*make_plan)(bool is_real, std::int64_t length);
  void (*free_plan)(void* plan);
  // `vectors` has room for the spectrum of each lane, and is aligned.
  void (*run)(const void* plan, const LineJob<T>& job, std::int64_t group, void* vectors);
};

struct LaneBuild {
  LaneRoutines<float> float32;
  LaneRoutines<double> float64;
};

LaneBuild baseline_build();
LaneBuild avx2_build();
LaneBuild avx512_build();

}  // namespace brazen::cpu::fourier
