#include "core/explanation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace brazen {

std::string to_string(const Explanation& explanation) {
  const std::size_t count = explanation.kernels.size();
  std::string text = fmt::format("{} kernel{}\n", count, count == 1 ? "" : "s");
  for (const RefusedMerge& merge : explanation.refused_merges) {
    text += fmt::format("not fused: {} at {}: {}\n", merge.op, merge.line, merge.reason);
  }
  int number = 0;
  for (const KernelReport& kernel : explanation.kernels) {
    text += fmt::format(
        "\nkernel {}: {} schedule, reads {} bytes, writes {} bytes\nops: {}\nlines: {}\n\n{}",
        ++number, kernel.schedule, kernel.bytes_read, kernel.bytes_written,
        fmt::join(kernel.ops, " "), fmt::join(kernel.lines, " "), kernel.source);
  }
  return text;
}

}  // namespace brazen
