#include "core/device.h"

#include <fmt/format.h>

#include <charconv>

#include "core/error.h"
#include "core/flags.h"

namespace brazen {

DeviceId DeviceId::parse(std::string_view text) {
  if (text == "cpu") return cpu();
  if (text == "cuda") return cuda(flags().device_id);
  if (constexpr std::string_view kPrefix = "cuda:"; text.starts_with(kPrefix)) {
    std::int64_t index = 0;
    const auto [end, error] = std::from_chars(text.begin() + kPrefix.size(), text.end(), index);
    if (error == std::errc() && end == text.end()) return cuda(index);
  }
  throw ValueError(fmt::format("'{}' is not a device; use 'cpu', 'cuda' or 'cuda:N'", text));
}

void DeviceId::refuse(std::int64_t index) {
  throw ValueError(fmt::format("a GPU's index is from 0 to {}, got {}", kMaxGpus - 1, index));
}

std::string to_string(DeviceId device) {
  return device.is_cuda() ? fmt::format("cuda:{}", device.index()) : "cpu";
}

}  // namespace brazen
