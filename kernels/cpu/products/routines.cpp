#include "kernels/cpu/products/routines.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>
#include <vector>

#include "kernels/cpu/isa.h"
#include "kernels/cpu/products/vector/builds.h"

namespace brazen::cpu {
namespace {

struct Build {
  Isa isa;
  const char* name;
  void (*use)(Routines&);
  bool is_present = true;
};

struct Tables {
  std::vector<Routines> all;
  std::size_t active = 0;
};

Tables make_tables() {
  // Each adds to the one before it.
  const Build builds[] = {
      {Isa::baseline, "baseline", use_baseline},
#ifdef __x86_64__
      {Isa::avx2, "avx2", use_avx2},
      {Isa::avx2, "avxvnni", use_avxvnni, has(Extension::avx_vnni)},
      {Isa::avx512, "avx512", use_avx512},
      {Isa::avx512, "avx512vnni", use_avx512vnni, has(Extension::avx512_vnni)},
      {Isa::avx512, "avx512popcnt", use_avx512popcnt, has(Extension::avx512_popcount)},
      {Isa::avx512, "avx512bf16", use_avx512bf16, has(Extension::avx512_bfloat16)},
#else
      {Isa::neon, "dotprod", use_dotprod, has(Extension::dot_product)},
#endif
  };
  const std::vector<Isa> isas = supported_isas();
  Tables tables;
  Routines routines{};
  for (const Build& build : builds) {
    if (!build.is_present || std::ranges::count(isas, build.isa) == 0) continue;
    build.use(routines);
    routines.name = build.name;
    if (build.isa == active_isa()) tables.active = tables.all.size();
    tables.all.push_back(routines);
  }
  return tables;
}

const Tables& tables() {
  // Never destroyed: other threads may still be multiplying at exit.
  static const Tables* const instance = new Tables(make_tables());
  return *instance;
}

constinit thread_local const Routines* scoped_routines = nullptr;

// The floats in the order of DType, and then int8.
int place_of(DType dtype) {
  return is_float(dtype) ? std::to_underlying(dtype) - std::to_underlying(DType::float16) : 4;
}

}  // namespace

const ItemRoutines& Routines::for_items_of(int bytes) const {
  return items[std::countr_zero<unsigned>(bytes)];
}

const Method& Routines::method_for(DType dtype) const {
  return *std::array{&float16, &bfloat16, &float32, &float64, &int8}[place_of(dtype)];
}

const Windows& Routines::windows_for(DType dtype) const { return windows[place_of(dtype)]; }

LargestFunction* Routines::largest_for(DType dtype) const { return largest[place_of(dtype)]; }

RunsFunction* Routines::widen(DType half) const {
  return half == DType::float16 ? widen_float16 : widen_bfloat16;
}

RunsFunction* Routines::narrow_to(DType half) const {
  return half == DType::float16 ? narrow_to_float16 : narrow_to_bfloat16;
}

std::span<const Routines> supported_routines() { return tables().all; }

const Routines& active_routines() {
  return scoped_routines != nullptr ? *scoped_routines : tables().all[tables().active];
}

RoutinesScope::RoutinesScope(const Routines& routines)
    : outer_(std::exchange(scoped_routines, &routines)) {}

RoutinesScope::~RoutinesScope() { scoped_routines = outer_; }

}  // namespace brazen::cpu
