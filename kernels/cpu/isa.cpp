#include "kernels/cpu/isa.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/auxv.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "core/error.h"
#include "kernels/environment.h"

namespace brazen::cpu {
namespace {

#ifdef __x86_64__
// __builtin_cpu_supports also checks that the operating system saves the wide registers.
bool has_avx2() {
  return __builtin_cpu_supports("f16c") && __builtin_cpu_supports("avx2") &&
         __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("bmi2");
}

bool has_avx512() {
  return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}
#endif

// sysconf is no substitute: it gives nothing on Arm, and the whole package's cache on some AMDs.
std::size_t read_largest_cache() {
  constexpr std::size_t kTypicalKibibytes = 8192;
  std::size_t largest = 0;
  for (int index = 0;; ++index) {
    std::ifstream file(fmt::format("/sys/devices/system/cpu/cpu0/cache/index{}/size", index));
    std::size_t kibibytes = 0;
    if (!(file >> kibibytes)) break;
    largest = std::max(largest, kibibytes);
  }
  return (largest != 0 ? largest : kTypicalKibibytes) * 1024;
}

}  // namespace

std::vector<Isa> supported_isas() {
  std::vector<Isa> isas = {Isa::baseline};
#ifdef __x86_64__
  __builtin_cpu_init();  // A static initialiser may get here before libgcc's has run.
  if (has_avx2()) isas.push_back(Isa::avx2);
  if (has_avx512()) isas.push_back(Isa::avx512);
#elif defined(__aarch64__)
  isas.push_back(Isa::neon);
#endif
  return isas;
}

Isa choose_isa(std::string_view requested, std::span<const Isa> supported) {
  if (requested.empty()) return supported.back();
  std::vector<std::string_view> names;
  for (const Isa isa : supported) {
    if (name(isa) == requested) return isa;
    names.push_back(name(isa));
  }
  throw ValueError(fmt::format("BRAZEN_ISA is '{}', but this machine supports only: {}", requested,
                               fmt::join(names, ", ")));
}

Isa active_isa() {
  static const Isa isa = choose_isa(environment_variable("BRAZEN_ISA"), supported_isas());
  return isa;
}

bool has(Extension extension) {
#ifdef __x86_64__
  __builtin_cpu_init();
  switch (extension) {
    case Extension::avx_vnni:
      return __builtin_cpu_supports("avxvnni");
    case Extension::avx512_vnni:
      return __builtin_cpu_supports("avx512vnni");
    case Extension::avx512_bfloat16:
      return __builtin_cpu_supports("avx512bf16");
    case Extension::avx512_popcount:
      return __builtin_cpu_supports("avx512vpopcntdq");
    default:
      return false;
  }
#else
  return extension == Extension::dot_product && (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#endif
}

std::string_view name(Isa isa) {
  constexpr std::array<std::string_view, 4> kNames = {"baseline", "avx2", "avx512", "neon"};
  return kNames.at(static_cast<std::size_t>(isa));
}

int vector_bytes(Isa isa) {
  if (isa == Isa::avx512) return 64;
  return isa == Isa::avx2 ? 32 : 16;
}

// cmake/targets.cmake builds the runtime's *_avx2.cpp and *_avx512.cpp files with the same sets.
std::vector<std::string> isa_flags(Isa isa) {
  if (isa == Isa::baseline || isa == Isa::neon) return {};
  std::vector<std::string> flags = {"-mavx2", "-mfma", "-mf16c", "-mbmi", "-mbmi2"};
  if (isa == Isa::avx512) {
    flags.insert(flags.end(), {"-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl",
                               "-mprefer-vector-width=512"});
  }
  return flags;
}

std::size_t last_level_cache_bytes() {
  static const std::size_t bytes = read_largest_cache();
  return bytes;
}

}  // namespace brazen::cpu
