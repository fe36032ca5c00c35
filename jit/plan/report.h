// What explain says of a kernel.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "core/explanation.h"
#include "jit/emit/emitted.h"
#include "jit/fuse/lower.h"
#include "jit/schedule/split.h"

namespace brazen::jit {

// Gathers the report of one kernel, which may be a pipeline of several stages.
class Reporter {
 public:
  explicit Reporter(const Graph& graph) : graph_(graph) {}

  void add_generated(const LoweredGroup& group, const Kernel& kernel, const EmittedKernel& emitted);
  void add_product(const LoweredGroup& group);
  // The nodes in `unstored` only pass between its stages.
  KernelReport finish(const std::set<int>& unstored) &&;

 private:
  void add_stage(const LoweredGroup& group, std::string_view schedule);
  void note_read(int source, std::int64_t elements);

  const Graph& graph_;
  KernelReport report_;
  std::map<int, std::int64_t> read_;  // elements, by node
  std::map<int, std::int64_t> written_;
};

}  // namespace brazen::jit
