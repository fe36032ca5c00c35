#include "ops/philox.h"

#include <gtest/gtest.h>

#include <array>

#include "brazen/brazen.h"

namespace brazen {
namespace {

// The known answers for philox2x32 with 10 rounds that its authors publish with Random123.
struct Answer {
  std::int64_t position;
  std::uint64_t stream;
  std::array<std::uint32_t, 2> words;
};
constexpr std::array kAnswers = {
    Answer{0, 0, {0xff1dae59, 0x6cd10df2}},
    Answer{0xffffffff, 0xffffffff'ffffffff, {0x2c3f628b, 0xab4fd7ad}},
    Answer{0x243f6a88, 0x13198a2e'85a308d3, {0xdd7ce038, 0xf62a4c12}},
};

std::array<std::uint32_t, 2> words_at(const RandomWords& words, std::int64_t position) {
  return {item<std::uint32_t>(slice(words.first, {position})),
          item<std::uint32_t>(slice(words.second, {position}))};
}

TEST(Philox, GivesThePublishedAnswers) {
  for (const auto& [position, stream, words] : kAnswers) {
    EXPECT_EQ(words_at(philox_words({position + 1}, stream), position), words);
  }
}

TEST(Philox, AHugeArrayRunsIntoTheFollowingStreams) {
  for (const auto& [position, stream, words] : kAnswers) {
    EXPECT_EQ(words_at(philox_words({1LL << 34}, stream - 3), (3LL << 32) + position), words);
  }
}

}  // namespace
}  // namespace brazen
