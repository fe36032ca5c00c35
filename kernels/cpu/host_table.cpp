#include "kernels/cpu/host_table.h"

#include <cmath>

#include "kernels/cpu/transpose.h"

namespace brazen::cpu {

const prelude::HostTable& host_table() {
  static constexpr prelude::HostTable kTable{
      .sin = [](double x) { return std::sin(x); },
      .cos = [](double x) { return std::cos(x); },
      .tan = [](double x) { return std::tan(x); },
      .fmod = [](double x, double y) { return std::fmod(x, y); },
      .transpose = transpose,
  };
  return kTable;
}

}  // namespace brazen::cpu
