// Indices and pointers as the interpreter computes them. Sizes are named by their argument words.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "jit/interpret/program.h"

namespace brazen::jit {

struct Address {
  struct Product {
    int variable;
    int coefficient;
  };
  struct Derived {
    DerivedAtom::Kind kind;
    std::shared_ptr<const Address> operand;
    int bound;
    int coefficient;
    AxisSet axes;
  };

  int offset = kNone;
  std::vector<Product> terms{};
  std::vector<Derived> derived{};

  std::int64_t at(const Frame& frame) const {
    std::int64_t sum = affine_part(frame);
    return derived.empty() ? sum : sum + derived_part(frame);
  }
  // Its value in each lane of this block, which runs along `axis`.
  void fill(const Frame& frame, int axis, std::int64_t* lanes) const;

 private:
  std::int64_t affine_part(const Frame& frame) const {
    std::int64_t sum = frame.words[offset];
    for (const auto [variable, coefficient] : terms)
      sum += frame.variables[variable] * frame.words[coefficient];
    return sum;
  }
  std::int64_t derived_part(const Frame& frame) const;
};

// An element of an array or of scratch memory.
struct Place {
  int base;  // the word that holds the array's address, or the region's offset
  bool is_in_scratch;
  int element_bytes;
  Address index;

  char* start(const Frame& frame) const {
    if (is_in_scratch) return frame.scratch + frame.words[base];
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a launch's words are untyped.
    return reinterpret_cast<char*>(frame.words[base]);
  }
  char* at(const Frame& frame) const { return start(frame) + index.at(frame) * element_bytes; }
};

// The number of positions of an axis, which for the last block of a run is what is left of it.
struct LiveExtent {
  int whole;
  int length = kNone;
  int block_axis = kNone;

  std::int64_t at(const Frame& frame) const {
    const std::int64_t extent = frame.words[whole];
    if (block_axis == kNone) return extent;
    return std::min(extent, frame.words[length] - frame.variables[block_axis] * extent);
  }
};

}  // namespace brazen::jit
