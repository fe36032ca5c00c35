// What a sync would do, as brazen::explain reports it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/node.h"

namespace brazen {

struct KernelReport {
  std::string
      schedule;  // "map", "row", "column", "split", "tile", "product", "pipeline" or "opaque"
  std::vector<std::string> ops;    // the primitives that it computes, in order
  std::vector<std::string> lines;  // the distinct "file:line" sites that recorded them
  std::int64_t bytes_read = 0;     // of stored arrays, and at most all of each
  std::int64_t bytes_written = 0;
  std::string ir;
  std::string source;
};

// Why a value between two kernels is stored and not fused into its readers.
struct RefusedMerge {
  std::string op;
  std::string line;
  std::string reason;
};

// An op of a kernel, or a stored array.
struct Vertex {
  static constexpr int kStored = -1;

  int kernel;      // among the explanation's, or kStored
  std::string op;  // that gives it
  std::string line;
  DType dtype;
  Shape shape;
  std::vector<int> sources{};  // what an op reads, or the ops that write an array
  std::string refusal{};       // the reason of its RefusedMerge, if it has one
};

struct Explanation {
  std::vector<KernelReport> kernels;  // in launch order
  std::vector<RefusedMerge> refused_merges;
  std::vector<Vertex> vertices;
};

std::string to_string(const Explanation& explanation);

// In Attributes::start of a cast that the AMP pass inserted.
inline constexpr std::int64_t kCastByAmp = 1;
inline bool is_cast_by_amp(const Node& node) {
  return node.op == Op::cast && node.attributes.start == kCastByAmp;
}

inline std::string_view reported_name(const Node& node) {
  if (node.op == Op::custom_call || node.op == Op::custom_result) return "Function";
  return is_cast_by_amp(node) ? "amp_cast" : name(node.op);
}

}  // namespace brazen
