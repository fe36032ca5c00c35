// Times the C++ API, which shows how much of a call from Python is the runtime's own.
// Usage: bench_native [cpu | cuda] [small]
#include <brazen/brazen.h>

#include <cstdint>
#include <cstdio>
#include <string>

#include "timing.h"

namespace {

namespace bz = brazen;
using bz::Array;

template <class Action>
void report(const std::string& what, const Action& action) {
  std::printf("%-46s%14.3f\n", what.c_str(), warm_seconds(action) * 1e6);
}

template <class... Arrays>
void launch(const Arrays&... arrays) {
  bz::PendingArrays pending;
  (pending.add(arrays), ...);
  pending.sync(bz::Wait::no);
}

Array stored_matrix(std::int64_t rows, std::int64_t columns) {
  Array values = bz::reshape(bz::sin(bz::arange(rows * columns)), {rows, columns});
  bz::sync(values);
  return values;
}

void report_overheads() {
  const Array x = stored_matrix(1, 100);
  const Array y = stored_matrix(1, 100);
  const Array z = stored_matrix(1, 100);
  report("record x + y", [&] { return x + y; });
  report("record x * 2.0", [&] { return x * 2.0; });
  report("record 3 ops", [&] { return (x * y + z) * x; });
  report("record and sync 3 ops on 100 elements", [&] { launch((x * y + z) * x); });
  if (bz::flags().use_cuda) return;
  const bz::Code add{.cpu_src =
                         "for (int i = 0; i < out->num; ++i) out_p[i] = in0_p[i] + in1_p[i];"};
  report("record and sync x + y", [&] { launch(x + y); });
  report("  as a code op", [&] { launch(bz::code(x.shape(), x.dtype(), {x, y}, add)); });
}

void report_programs(std::int64_t rows, std::int64_t columns) {
  const Array x = stored_matrix(rows, columns);
  const std::string size = ", " + std::to_string(rows) + " x " + std::to_string(columns);
  report("silu" + size, [&] { launch(x / (1.0 + bz::exp(-x))); });
  report("softmax" + size, [&] { launch(bz::softmax(x)); });
  report("rms norm" + size, [&] { launch(x / bz::sqrt(bz::mean(x * x, -1, true) + 1e-6)); });
  report("column statistics" + size, [&] { launch(bz::mean(x, 0), bz::stddev(x, 0)); });
  report("transpose" + size, [&] { launch(bz::transpose(x)); });
}

}  // namespace

int main(int count, char** arguments) {
  bz::flags().use_cuda = count > 1 && bz::DeviceId::parse(arguments[1]).is_cuda();
  std::printf("%-46s%14s\n", "from C++", "microseconds");
  report_overheads();
  report_programs(45, 21);
  if (count <= 2) report_programs(3001, 2304);
}
