#include "jit/drawing/labels.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <initializer_list>
#include <vector>

namespace brazen::jit {
namespace {

constexpr std::size_t kMostOps = 7;
constexpr std::size_t kMostLines = 6;

// Each unit is a thousand of the one before.
std::string scaled(double value, std::initializer_list<std::string_view> units) {
  const auto* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  const int decimals = unit == units.begin() || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", value, decimals, *unit);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    result += code < ' ' || code == 0x7f ? fmt::format("\\x{:02x}", code) : std::string(1, letter);
  }
  return result;
}

std::string ops_label(std::span<const std::string> ops) {
  std::vector<std::string_view> shown(ops.begin(), ops.end());
  std::erase_if(shown, [](std::string_view op) { return op == "reshape" || op == "broadcast"; });
  if (shown.empty()) return fmt::format("{}", ops.empty() ? "fill" : ops.back());
  if (shown.size() <= kMostOps) return fmt::format("{}", fmt::join(shown, " "));
  const std::span all(shown);
  return fmt::format("{} ({} more) {}", fmt::join(all.first(3), " "), all.size() - 5,
                     fmt::join(all.last(2), " "));
}

std::string lines_label(std::span<const std::string> lines) {
  std::string label;
  std::string_view previous_file;
  for (const std::string_view line : lines.first(std::min(lines.size(), kMostLines))) {
    const std::string_view file = line.substr(0, line.rfind(':') + 1);  // empty if unknown
    if (!file.empty() && file == previous_file) {
      label += fmt::format(",{}", line.substr(file.size()));
    } else {
      label += fmt::format("{}{}", label.empty() ? "" : " ", line.substr(line.rfind('/') + 1));
    }
    previous_file = file;
  }
  if (lines.size() > kMostLines) label += fmt::format(" ({} more)", lines.size() - kMostLines);
  return printable(label);
}

std::string time_label(std::chrono::duration<double, std::nano> time) {
  return scaled(time.count(), {"ns", "us", "ms", "s"});
}

std::string bytes_label(std::int64_t bytes) {
  return scaled(static_cast<double>(bytes), {"B", "kB", "MB", "GB", "TB"});
}

std::string bandwidth_label(double bytes_a_second) {
  return scaled(bytes_a_second, {"B/s", "kB/s", "MB/s", "GB/s", "TB/s"});
}

}  // namespace brazen::jit
