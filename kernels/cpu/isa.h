// What this processor can do. The runtime is built for any CPU of its architecture, so the
// instruction set of generated kernels and of the precompiled vector routines is chosen here, once.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace brazen::cpu {

enum class Isa { baseline, avx2, avx512, neon };

// The sets that this CPU and operating system support, from the narrowest to the best.
std::vector<Isa> supported_isas();

// The one that BRAZEN_ISA names, else the best supported. Throws ValueError for a bad BRAZEN_ISA.
Isa active_isa();

// The member of `supported` called `requested`, or the last one if `requested` is empty.
Isa choose_isa(std::string_view requested, std::span<const Isa> supported);

// Instructions that only products use. They do not change the code of generated kernels.
enum class Extension { avx_vnni, avx512_vnni, avx512_bfloat16, avx512_popcount, dot_product };

bool has(Extension extension);

std::string_view name(Isa isa);

int vector_bytes(Isa isa);

// Never -march=native: these flags go into the disk key, which must say just what the code needs.
std::vector<std::string> isa_flags(Isa isa);

// The size of the largest cache that one core can use.
std::size_t last_level_cache_bytes();

}  // namespace brazen::cpu
