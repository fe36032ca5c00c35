// Threads that share arrays, fork and interrupts. These mean most under scripts/dev sanitize.
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "brazen/brazen.h"

namespace brazen {
namespace {

using testing::Each;

constexpr std::array kTiers = {Tier::automatic, Tier::interpreted, Tier::compiled};

TEST(Threads, SharePendingArraysOnEveryTier) {
  std::vector<Array> chain = {ones({64, 700})};
  for (int link = 1; link < 300; ++link) chain.push_back(chain.back() + 1);
  std::vector<std::jthread> threads;
  threads.reserve(6);
  for (int thread = 0; thread < 6; ++thread) {
    threads.emplace_back([&chain, thread] {
      const FlagScope scope({.tier = kTiers[thread % 3]});
      for (int link = 0; link < std::ssize(chain); ++link) {
        ASSERT_THAT(to_vector<float>(sum(chain[link], 1)), Each(700 * (link + 1)));
        if (link % 100 == thread) thread % 2 == 0 ? sync_all() : empty_cache();
      }
    });
  }
}

TEST(Threads, ForkWhileAnotherEvaluatesAndCompiles) {
  const Array x = ones({600, 1000});
  sync(x);
  const auto total = [&](int rows) { return item<float>(sum(abs(slice(x, {Slice{0, rows}})))); };
  total(600);  // Static variables that are half made cannot be forked.
  const std::jthread busy([&](const std::stop_token& stop) {
    for (int round = 0; !stop.stop_requested(); ++round) {
      ASSERT_EQ(total(600 - round % 50), 1000 * (600 - round % 50));
      std::this_thread::yield();
    }
  });
  for (int round = 0; round < 20; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      std::_Exit(total(500) == 500'000 ? 0 : 1);
    }
    int status = 0;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
  }
}

TEST(Interrupts, EndWorkOfAnyLengthAndLeaveItPending) {
  const Array points = astype(arange(4'000'000), DType::float32);
  const Array square = ones({3000, 3000});
  sync(points, square);
  for (const Tier tier : kTiers) {
    const FlagScope scope({.tier = tier});
    const Array pairs = sin(expand_dims(points, 1) * points);
    Array power = square;
    for (int times = 0; times < 200; ++times) power = matmul(power, square);
    for (const Array& endless : {sum(pairs), sum(pairs, 0), max(pairs, 1),
                                 sum(arange(std::int64_t{1} << 38) % 7), power}) {
      Interruption interruption;
      const InterruptScope interruptible(&interruption);
      const std::jthread timer([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(400));
        interruption.is_requested = true;
      });
      EXPECT_THROW(sync(endless), Interrupted);
      EXPECT_FALSE(endless.node()->is_stored());
    }
    EXPECT_EQ(item<float>(slice(pairs, {0, 5})), 0);
  }
}

}  // namespace
}  // namespace brazen
