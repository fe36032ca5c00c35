#include "kernels/cpu/transpose.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <random>
#include <span>
#include <tuple>
#include <vector>

namespace brazen::cpu {
namespace {

constexpr std::size_t kBytes = 1 << 20;

// Random bytes between two pages that fault when touched.
class FencedMemory {
 public:
  FencedMemory()
      : mapping_(static_cast<char*>(
            mmap(nullptr, kBytes + 2 * fence_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    mprotect(bytes().data(), kBytes, PROT_READ | PROT_WRITE);
    std::ranges::generate(bytes(), std::minstd_rand());
  }
  ~FencedMemory() { munmap(mapping_, kBytes + 2 * fence_); }

  std::span<char> bytes() const { return {mapping_ + fence_, kBytes}; }

 private:
  std::size_t fence_ = getpagesize();
  char* mapping_;
};

class Transpose : public testing::TestWithParam<std::tuple<Isa, int>> {
 protected:
  // Strides are the row lengths plus `padding`, times `direction`. The source touches one of the
  // fences, and every byte around the destination is compared.
  void check(int64_t rows, int64_t columns, int64_t padding, int64_t direction) {
    const auto [isa, size] = GetParam();
    const int64_t source_stride = (columns + padding) * direction;
    const int64_t stride = (rows + padding) * direction;
    const int64_t source_reach = (rows - 1) * std::abs(source_stride) * size;
    const int64_t reach = (columns - 1) * std::abs(stride) * size;

    static const FencedMemory memory;
    for (const std::span<char> window : {memory.bytes().first(source_reach + columns * size),
                                         memory.bytes().last(source_reach + columns * size)}) {
      const char* source = window.data() + (direction < 0 ? source_reach : 0);
      const int64_t origin = kMargin + (direction < 0 ? reach : 0);
      std::vector<char> actual(reach + rows * size + 2 * kMargin, '?');
      std::vector<char> expected = actual;
      for (int64_t row = 0; row < rows; ++row) {
        for (int64_t column = 0; column < columns; ++column) {
          std::memcpy(expected.data() + origin + (column * stride + row) * size,
                      source + (row * source_stride + column) * size, size);
        }
      }
      transpose_for(isa)(actual.data() + origin, stride, source, source_stride, rows, columns,
                         size);
      ASSERT_EQ(std::memcmp(actual.data(), expected.data(), actual.size()), 0)
          << rows << " x " << columns << ", strides " << source_stride << " and " << stride;
    }
  }

  static constexpr int64_t kMargin = 72;
};

TEST_P(Transpose, MatchesTheDefinitionOnAwkwardShapes) {
  constexpr int64_t kExtents[] = {1,  2,  3,  4,  5,  7,  8,  9,  10, 15,
                                  16, 17, 20, 31, 32, 33, 50, 64, 67};
  for (const int64_t rows : kExtents) {
    for (const int64_t columns : kExtents) {
      for (const int64_t padding : {0, 3}) {
        ASSERT_NO_FATAL_FAILURE(check(rows, columns, padding, 1));
        ASSERT_NO_FATAL_FAILURE(check(rows, columns, padding, -1));
      }
    }
  }
}

TEST_P(Transpose, SplitsAndMergesLongRunsOfChannels) {
  for (const int64_t channels : {2, 3, 4, 5}) {
    check(1021, channels, 0, 1);
    check(channels, 1021, 0, 1);
  }
}

TEST_P(Transpose, AnEmptyTileTouchesNothing) {
  const auto [isa, size] = GetParam();
  for (const int64_t extent : {0, 3, 64}) {
    transpose_for(isa)(nullptr, 3, nullptr, 3, 0, extent, size);
    transpose_for(isa)(nullptr, 3, nullptr, 3, extent, 0, size);
  }
}

INSTANTIATE_TEST_SUITE_P(, Transpose,
                         testing::Combine(testing::ValuesIn(supported_isas()),
                                          testing::Values(1, 2, 4, 8)),
                         [](const auto& test) {
                           return std::string(name(std::get<0>(test.param))) + "_" +
                                  std::to_string(std::get<1>(test.param));
                         });

}  // namespace
}  // namespace brazen::cpu
