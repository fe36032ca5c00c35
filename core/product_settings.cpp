#include "core/product_settings.h"

#include <utility>

namespace brazen {
namespace {

using Extents = ConvolutionSettings::Extents;
constexpr std::int64_t kLimit = ConvolutionSettings::kLimit;

std::int64_t packed(const Extents& extents) {
  return extents[0] + kLimit * (extents[1] + kLimit * extents[2]);
}

Extents unpacked(std::int64_t word) {
  return {word % kLimit, word / kLimit % kLimit, word / kLimit / kLimit};
}

}  // namespace

ConvolutionSettings ConvolutionSettings::of(const Attributes& attributes) {
  const int word = attributes.axis;
  return {.kind = static_cast<ConvolutionKind>(word & 3),
          .has_channels_last = (word & 4) != 0,
          .allows_tf32 = (word & 8) != 0,
          .groups = word >> 4,
          .stride = unpacked(attributes.step),
          .padding = unpacked(attributes.start),
          .dilation = unpacked(static_cast<std::int64_t>(attributes.bits))};
}

Attributes ConvolutionSettings::attributes() const {
  return {.axis = std::to_underlying(kind) | (has_channels_last ? 4 : 0) | (allows_tf32 ? 8 : 0) |
                  static_cast<int>(groups) << 4,
          .start = packed(padding),
          .step = packed(stride),
          .bits = static_cast<std::uint64_t>(packed(dilation))};
}

}  // namespace brazen
