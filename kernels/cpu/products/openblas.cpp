#include "kernels/cpu/products/openblas.h"

#include <dlfcn.h>
#include <link.h>
#include <sched.h>

#include <filesystem>

#include "core/log.h"
#include "kernels/preparations.h"
#include "kernels/sanitizers.h"

namespace brazen::cpu {
namespace {

// The extension's folder, or a C++ program's.
std::filesystem::path own_folder() {
  Dl_info info;
  link_map* binary = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_folder), &info, reinterpret_cast<void**>(&binary),
          RTLD_DL_LINKMAP);
  const bool is_library = binary != nullptr && binary->l_name[0] != '\0';
  std::error_code ignored;
  return std::filesystem::canonical(is_library ? binary->l_name : "/proc/self/exe", ignored)
      .parent_path();
}

// As it loads, OpenBLAS starts a thread for each further core that the loading thread may use.
// Narrowing that thread's affinity stops it, and unlike a variable it affects no other thread.
void* open_on_one_core(const std::filesystem::path& path) {
  cpu_set_t allowed;
  cpu_set_t current;
  CPU_ZERO(&current);
  CPU_SET(sched_getcpu(), &current);
  if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0 ||
      sched_setaffinity(0, sizeof(current), &current) != 0) {
    return nullptr;
  }
  // Deep binding keeps it from using the functions and settings of another copy. A sanitizer
  // would abort at it.
  void* library =
      dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | (has_sanitizer() ? 0 : RTLD_DEEPBIND));
  sched_setaffinity(0, sizeof(allowed), &allowed);
  return library;
}

Dgemm* load() {
  ++preparations;
  constexpr const char* kFile = "openblas/libscipy_openblas.so";
  for (const std::filesystem::path& folder :
       {own_folder(), std::filesystem::path(BRAZEN_BUILD_FOLDER)}) {
    if (void* library = folder.empty() ? nullptr : open_on_one_core(folder / kFile)) {
      return reinterpret_cast<Dgemm*>(dlsym(library, "scipy_cblas_dgemm"));
    }
  }
  logger().info("{} could not be loaded, so float64 products use brazen's own kernels", kFile);
  return nullptr;
}

}  // namespace

Dgemm* openblas_dgemm() {
  static Dgemm* const function = load();
  return function;
}

}  // namespace brazen::cpu
