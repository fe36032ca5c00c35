// mma.sync, with the layouts that the PTX ISA gives under "Matrix Fragments". In all the shapes
// here, the four lanes of a group hold neighbouring words of one line. Registers of A go down the
// rows by 8 and then along the depth by four words, and those of B along the depth.
//
// Hardware may round float sums in another way.
#include <array>
#include <bit>
#include <cstdint>

#include "tests/cuda/emulator/threads.h"

namespace brazen::emulator {
namespace {

using Type = Fragments::Type;

constexpr int kMostWords = 8;
using Line = std::array<unsigned, kMostWords>;  // 0 past the depth

int integer_product(const Line& row, const Line& column, Type type) {
  int sum = 0;
  if (type == Type::b1) {
    for (int word = 0; word < kMostWords; ++word) sum += std::popcount(row[word] & column[word]);
    return sum;
  }
  using Bytes = std::array<std::int8_t, sizeof(Line)>;
  const auto left = std::bit_cast<Bytes>(row);
  const auto right = std::bit_cast<Bytes>(column);
  for (std::size_t at = 0; at < left.size(); ++at) sum += left[at] * right[at];
  return sum;
}

using Floats = std::array<float, 2 * kMostWords>;

Floats widened(const Line& line, Type type) {
  Floats floats{};
  for (int at = 0; const auto bits : std::bit_cast<std::array<std::uint16_t, 16>>(line)) {
    floats[at++] = type == Type::f16 ? static_cast<float>(std::bit_cast<_Float16>(bits))
                                     : std::bit_cast<float>(unsigned{bits} << 16);
  }
  return floats;
}

}  // namespace

void multiply_on_tensor_cores(const Fragments* lanes) {
  const Type type = lanes[0].type;
  const bool is_float = type == Type::f16 || type == Type::bf16;
  const int halves = lanes[0].rows / 8;
  const int words = lanes[0].depth / (is_float ? 2 : type == Type::s8 ? 4 : 32);
  std::array<Line, 16 + 8> lines{};  // rows, then columns
  for (int lane = 0; lane < 32; ++lane) {
    for (int step = 0; step < words / 4; ++step) {
      for (int half = 0; half < halves; ++half) {
        lines[8 * half + lane / 4][4 * step + lane % 4] = lanes[lane].a[halves * step + half];
      }
      lines[16 + lane / 4][4 * step + lane % 4] = lanes[lane].b[step];
    }
  }
  std::array<Floats, 16 + 8> floats{};
  for (std::size_t at = 0; is_float && at < lines.size(); ++at)
    floats[at] = widened(lines[at], type);
  for (int lane = 0; lane < 32; ++lane) {
    for (int at = 0; at < 2 * halves; ++at) {
      const int row = at / 2 * 8 + lane / 4;
      const int column = 16 + lane % 4 * 2 + at % 2;
      if (is_float) {
        float sum = 0;
        for (int k = 0; k < 2 * words; ++k) sum += floats[row][k] * floats[column][k];
        static_cast<float*>(lanes[lane].c)[at] += sum;
      } else {
        static_cast<unsigned*>(lanes[lane].c)[at] +=
            integer_product(lines[row], lines[column], type);
      }
    }
  }
}

}  // namespace brazen::emulator
