#include "kernels/cpu/host_table.h"

#include <cmath>

#include "kernels/cpu/transpose.h"

namespace brazen::cpu {

namespace {

// std::lgamma writes a global variable.
double log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

constexpr prelude::HostTable kTable{
    .sin = [](double x) { return std::sin(x); },
    .cos = [](double x) { return std::cos(x); },
    .tan = [](double x) { return std::tan(x); },
    .fmod = [](double x, double y) { return std::fmod(x, y); },
    .lgamma = log_gamma,
    .transpose = transpose,
};

}  // namespace

const prelude::HostTable& host_table() { return kTable; }

}  // namespace brazen::cpu

// For the loops that are built from the prelude ahead of time.
constinit const brazen::prelude::HostTable* brazen_host = &brazen::cpu::kTable;
