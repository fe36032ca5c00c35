// What a kernel may call in the runtime. Kernels link against nothing, so the loader hands each
// module this table.
#pragma once

#include "kernels/cpu/prelude/scalar.h"

namespace brazen::prelude {

struct HostTable {
  // For arguments too large to reduce in registers. Float32 lanes are widened to use them.
  f64 (*sin)(f64);
  f64 (*cos)(f64);
  f64 (*tan)(f64);
  f64 (*fmod)(f64, f64);
  f64 (*lgamma)(f64);

  void (*transpose)(void* destination, i64 destination_stride, const void* source,
                    i64 source_stride, i64 rows, i64 columns, int element_bytes);
};

}  // namespace brazen::prelude

// Each kernel module defines this variable, and the loader sets it.
extern "C" __attribute__((visibility("default"))) const brazen::prelude::HostTable* brazen_host;
