// Times the C++ form of one of the programs, and prints the seconds of its first and a warm call.
// Usage: bench_program NAME INPUTS OUTPUTS, where the last two are safetensors files whose keys
// are in order.
#include <chrono>
#include <cstdio>
#include <ranges>

#include "programs/images.h"
#include "programs/loops.h"
#include "programs/models.h"
#include "programs/science.h"
#include "timing.h"

int main(int count, char** arguments) {
  if (count != 4) return std::fputs("usage: bench_program NAME INPUTS OUTPUTS\n", stderr), 2;
  programs::Programs all = programs::images();
  for (auto some : {programs::models(), programs::science(), programs::loops()}) all.merge(some);
  const auto program = all.at(arguments[1]);
  const auto inputs =
      brazen::load(arguments[2]) | std::views::values | std::ranges::to<std::vector>();
  const auto call = [&] {
    programs::Outputs outputs = program(inputs);
    brazen::sync(outputs);
    return outputs;
  };
  const double first = seconds_for(call, 1);
  std::printf("%g %g\n", first, warm_seconds(call));
  std::map<std::string, brazen::Array> saved;
  for (const brazen::Array& output : call()) saved.emplace(std::to_string(saved.size()), output);
  brazen::save(saved, arguments[3]);
}
