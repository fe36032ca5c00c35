#include "kernels/cpu/allocator.h"

#include <gmock/gmock.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <deque>
#include <fstream>
#include <span>
#include <thread>
#include <vector>

#include "core/error.h"
#include "kernels/cpu/size_class.h"

namespace brazen::cpu {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::size_t kMebibyte = 1 << 20;
constexpr std::size_t kSizes[] = {1, 64, 65, 1000, 65536, 65537, 300000, 2 * kMebibyte + 1};

TEST(SizeClass, RoundsUpALittleAndNumbersTheClassesInOrder) {
  SizeClass previous = size_class(1);
  EXPECT_EQ(previous.index, 0);
  while (previous.bytes < std::size_t{1} << 62) {
    const SizeClass next = size_class(previous.bytes + 1);
    ASSERT_EQ(size_class(previous.bytes).index, previous.index);
    ASSERT_EQ(next.index, previous.index + 1);
    ASSERT_EQ(next.bytes % kBlockAlignment, 0);
    ASSERT_GT(next.bytes, previous.bytes);
    ASSERT_LE(next.bytes - previous.bytes, std::max(kBlockAlignment, previous.bytes / 16));
    previous = next;
  }
}

TEST(Allocator, BlocksAreAlignedAndReused) {
  for (const std::size_t bytes : kSizes) {
    device().empty_cache();
    void* first = device().allocate(bytes);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(first) % 64, 0);
    std::memset(first, 1, bytes);
    device().release(first, bytes);
    EXPECT_EQ(cached_bytes(), size_class(bytes).bytes);

    const Buffer second(device(), size_class(bytes).bytes);
    EXPECT_EQ(second.data(), first);
    EXPECT_EQ(cached_bytes(), 0);
  }
}

TEST(Allocator, AThreadKeepsBoundedSmallBlocks) {
  device().empty_cache();
  std::deque<Buffer> buffers;
  for (int index = 0; index < 1000; ++index) buffers.emplace_back(device(), 20000);
  buffers.clear();
  EXPECT_GT(cached_bytes(), 0);
  EXPECT_LE(cached_bytes(), 4 * kMebibyte);
}

TEST(Allocator, ThreadsNeverShareALiveBlock) {
  std::atomic<int> overwritten = 0;
  const auto churn = [&](char mark) {
    std::deque<Buffer> live;
    for (std::size_t step = 0; step < 2000; ++step) {
      const Buffer& added = live.emplace_back(device(), kSizes[step % 7]);
      std::memset(added.data(), mark, added.bytes());
      if (live.size() < 5) continue;
      const std::span bytes(static_cast<const char*>(live.front().data()), live.front().bytes());
      overwritten += bytes.front() != mark || bytes.back() != mark;
      live.pop_front();
    }
  };
  std::vector<std::jthread> threads;
  for (const char mark : {'a', 'b', 'c', 'd'}) threads.emplace_back(churn, mark);
  threads.clear();
  EXPECT_EQ(overwritten, 0);
}

TEST(Allocator, ABlockOutlivesTheThreadThatMadeIt) {
  const Buffer own(device(), 1);
  device().empty_cache();
  BufferRef buffer;
  std::thread([&] {
    // Destroyed after the thread's cache, as it is made first.
    thread_local BufferRef released_last;
    released_last = std::make_shared<Buffer>(device(), 100);
    buffer = std::make_shared<Buffer>(device(), 100);
  }).join();
  buffer.reset();
  EXPECT_EQ(cached_bytes(), 128);
}

TEST(Allocator, RefusesWhatCanNeverFitAndKeepsItsPool) {
  device().release(device().allocate(kMebibyte), kMebibyte);
  for (const std::size_t bytes : {std::size_t{1} << 46, SIZE_MAX}) {
    EXPECT_THAT([&] { device().allocate(bytes); },
                ThrowsMessage<MemoryError>(HasSubstr(std::to_string(bytes))));
  }
  EXPECT_GE(cached_bytes(), kMebibyte);
}

TEST(Allocator, GivesUpItsPoolBeforeItFails) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto exhaust = [] {
    device().release(device().allocate(64 * kMebibyte), 64 * kMebibyte);
    rlim_t mapped_pages = 0;
    std::ifstream("/proc/self/statm") >> mapped_pages;
    const rlimit limit = {mapped_pages * getpagesize() + 16 * kMebibyte, RLIM_INFINITY};
    setrlimit(RLIMIT_AS, &limit);
    const Buffer fits_without_the_pool(device(), 48 * kMebibyte);
    try {
      const Buffer too_much(device(), 40 * kMebibyte);
    } catch (const MemoryError& error) {
      std::fputs(error.what(), stderr);
      _exit(0);
    }
  };
  EXPECT_EXIT(exhaust(), testing::ExitedWithCode(0), "41943040 bytes.*out of memory");
}

}  // namespace
}  // namespace brazen::cpu
