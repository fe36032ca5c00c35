// A sanitizer may be loaded into a process whose brazen was built without one.
#pragma once

#include <cstddef>

extern "C" {
[[gnu::weak, gnu::visibility("default")]] void __asan_poison_memory_region(
    const volatile void* start, std::size_t bytes);
[[gnu::weak, gnu::visibility("default")]] void __asan_unpoison_memory_region(
    const volatile void* start, std::size_t bytes);
[[gnu::weak, gnu::visibility("default")]] void __sanitizer_set_report_path(const char* path);
}

namespace brazen {

inline bool has_sanitizer() { return __sanitizer_set_report_path != nullptr; }
inline bool has_address_sanitizer() { return __asan_poison_memory_region != nullptr; }

}  // namespace brazen
