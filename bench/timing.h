// Timing for the benchmarks in C++.
#pragma once

#include <brazen/brazen.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <vector>

template <class Action>
double seconds_for(const Action& action, std::int64_t repeats) {
  const auto start = std::chrono::steady_clock::now();
  for (std::int64_t repeat = 0; repeat < repeats; ++repeat) action();
  if (brazen::flags().use_cuda) brazen::sync_all();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// The median time of a warm call.
template <class Action>
double warm_seconds(const Action& action) {
  constexpr double kBatchSeconds = 0.01;
  constexpr double kWarmUpSeconds = 0.15;
  for (double warming = 0; warming < kWarmUpSeconds;) warming += seconds_for(action, 1);
  brazen::sync_all();  // waits for the compiler
  std::int64_t repeats = 1;
  // Twice over, so that a batch which happens to compile does not leave the rest too short.
  while (seconds_for(action, repeats) < kBatchSeconds ||
         seconds_for(action, repeats) < kBatchSeconds) {
    repeats *= 2;
  }
  std::vector<double> samples(21);
  for (double& sample : samples) sample = seconds_for(action, repeats) / repeats;
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}
