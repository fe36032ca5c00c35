#include "jit/profile/profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "jit/drawing/labels.h"

namespace brazen {
namespace {

using Nanoseconds = std::chrono::duration<double, std::nano>;
using Row = std::array<std::string, 13>;

// Numbers come first, so that long names and lines push nothing out of place.
constexpr std::size_t kFirstTextColumn = 9;

double rate(std::int64_t bytes, std::chrono::duration<double> time) {
  return time.count() > 0 ? static_cast<double>(bytes) / time.count() : 0;
}

Row row_of(const KernelProfile& kernel, Nanoseconds whole) {
  return {fmt::format("{:.1f}%", whole.count() > 0 ? 100 * (kernel.cost() / whole) : 0),
          std::to_string(kernel.count),
          jit::time_label(kernel.total),
          jit::time_label(kernel.mean()),
          jit::time_label(kernel.min),
          jit::time_label(kernel.max),
          jit::bytes_label(kernel.bytes_read()),
          jit::bytes_label(kernel.bytes_written()),
          jit::bandwidth_label(kernel.bandwidth()),
          to_string(kernel.device),
          kernel.schedule,
          jit::printable(kernel.name),
          jit::lines_label(kernel.lines)};
}

std::string aligned(const std::vector<Row>& rows) {
  std::array<std::size_t, std::tuple_size_v<Row>> widths{};
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t column = 0; column + 1 < row.size(); ++column) {
      text += column < kFirstTextColumn ? fmt::format("{:>{}}  ", row[column], widths[column])
                                        : fmt::format("{:<{}}  ", row[column], widths[column]);
    }
    text += row.back() + '\n';
  }
  return text;
}

}  // namespace

Nanoseconds KernelProfile::mean() const { return Nanoseconds(total) / count; }
double KernelProfile::read_bandwidth() const { return rate(total_bytes_read, total); }
double KernelProfile::write_bandwidth() const { return rate(total_bytes_written, total); }

std::string to_string(const Profile& profile) {
  if (profile.kernels.empty()) {
    return "No kernel ran. Arrays are lazy: sync or read them inside the scope, on its thread.\n";
  }
  Nanoseconds whole{};
  std::int64_t launches = 0;
  for (const KernelProfile& kernel : profile.kernels) {
    whole += kernel.cost();
    launches += kernel.launches;
  }
  std::vector<Row> rows = {{"share", "count", "total", "mean", "min", "max", "read", "written",
                            "bandwidth", "device", "schedule", "ops", "lines"}};
  for (const KernelProfile& kernel : profile.kernels) rows.push_back(row_of(kernel, whole));
  return aligned(rows) + fmt::format("{} launch{}, {} at the mean times\n", launches,
                                     launches == 1 ? "" : "es", jit::time_label(whole));
}

}  // namespace brazen
