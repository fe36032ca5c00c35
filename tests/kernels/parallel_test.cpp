#include "kernels/cpu/parallel.h"

#include <gmock/gmock.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <stdexcept>
#include <thread>
#include <vector>

#include "core/error.h"

namespace brazen::cpu {
namespace {

bool covers_each_index_once(int64_t count, int max_threads) {
  std::vector<std::atomic<int>> visits(count);
  std::vector<std::atomic_flag> busy(std::min(max_threads, thread_count()));
  std::atomic<bool> valid = true;
  parallel_for(count, max_threads, [&](int64_t begin, int64_t end, int thread) {
    if (begin >= end || busy.at(thread).test_and_set()) valid = false;
    for (int64_t index = begin; index < end; ++index) ++visits.at(index);
    busy.at(thread).clear();
  });
  return valid && std::ranges::all_of(visits, [](const auto& times) { return times == 1; });
}

// The thread count is read once, so a test that sets it runs `check` in a new process.
template <class Check>
void expect_with_threads(const char* threads, Check check) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [&] {
    alarm(60);  // A hang is a failure.
    setenv("BRAZEN_NUM_THREADS", threads, 1);
    _exit(check() ? 0 : 1);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

TEST(ParallelFor, CoversEachIndexOnce) {
  expect_with_threads("5", [] {
    for (const int64_t count : {0, 1, 2, 4, 5, 6, 97, 10007}) {
      for (const int max_threads : {1, 2, 5, 1000}) {
        if (!covers_each_index_once(count, max_threads)) return false;
      }
    }
    return thread_count() == 5;
  });
}

TEST(ParallelFor, HandlesCountsNearTheLimitOfInt64) {
  std::atomic<int64_t> total = 0;
  parallel_for(INT64_MAX, 2, [&](int64_t begin, int64_t end, int) { total += end - begin; });
  EXPECT_EQ(total, INT64_MAX);
}

TEST(ParallelFor, OneThreadMeansOneCallOnTheCaller) {
  std::vector<std::thread::id> callers;
  parallel_for(1000, 1,
               [&](int64_t, int64_t, int) { callers.push_back(std::this_thread::get_id()); });
  EXPECT_THAT(callers, testing::ElementsAre(std::this_thread::get_id()));
}

TEST(ParallelFor, ThreadsStartOnTheirOwnShareAndRelieveAStalledOne) {
  expect_with_threads("2", [] {
    constexpr int64_t kCount = 1000;
    std::vector<std::vector<int64_t>> starts(2);
    std::atomic<int> arrived = 0;
    std::atomic<int64_t> done = 0;
    parallel_for(kCount, 2, [&](int64_t begin, int64_t end, int thread) {
      starts[thread].push_back(begin);
      if (starts[thread].size() == 1) ++arrived;
      while (arrived < 2) std::this_thread::yield();
      while (thread == 1 && done != kCount - (end - begin)) std::this_thread::yield();
      done += end - begin;
    });
    return starts[0].front() == 0 && starts[0].back() > kCount / 2 &&
           starts[1] == std::vector{kCount / 2};
  });
}

TEST(ParallelFor, AnExceptionReachesTheCaller) {
  const auto fail_at_the_end = [](int64_t, int64_t end, int) {
    if (end == 100) throw std::domain_error("last piece");
  };
  EXPECT_THROW(parallel_for(100, 2, fail_at_the_end), std::domain_error);
  EXPECT_TRUE(covers_each_index_once(100, 2));
}

TEST(ParallelFor, NestsAndServesSeveralCallersAtOnce) {
  std::atomic<int> covered = 0;
  const auto nest = [&] {
    parallel_for(8, 2, [&](int64_t begin, int64_t end, int) {
      for (int64_t index = begin; index < end; ++index) covered += covers_each_index_once(101, 2);
    });
  };
  std::thread other(nest);
  nest();
  other.join();
  EXPECT_EQ(covered, 16);
}

TEST(ParallelFor, WorksOnBothSidesOfAFork) {
  expect_with_threads("3", [] {
    if (!covers_each_index_once(100, 3)) return false;
    const pid_t child = fork();
    if (child == 0) {
      alarm(30);
      _exit(covers_each_index_once(100, 3) ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status == 0 && covers_each_index_once(100, 3);
  });
}

TEST(ThreadCount, FollowsCpuAffinity) {
  expect_with_threads("", [] {
    cpu_set_t only_this_core;
    CPU_ZERO(&only_this_core);
    CPU_SET(sched_getcpu(), &only_this_core);
    return sched_setaffinity(0, sizeof(only_this_core), &only_this_core) == 0 &&
           thread_count() == 1;
  });
}

TEST(ThreadCount, RejectsABadSetting) {
  EXPECT_EQ(detail::parse_thread_count("256"), 256);
  for (const char* text : {"0", "-2", "257", "two", "2.5", "4 ", "99999999999999999999"}) {
    EXPECT_THAT([&] { detail::parse_thread_count(text); },
                testing::ThrowsMessage<ValueError>(testing::HasSubstr("BRAZEN_NUM_THREADS")))
        << text;
  }
}

}  // namespace
}  // namespace brazen::cpu
