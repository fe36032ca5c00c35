// What `@in0(i)` calls under the flag check_bounds.
#pragma once

#include "kernels/code/prelude/types.h"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace brazen::user {

// An address may be one past the end.
BRAZEN_ANYWHERE int64 checked(int64 index, int64 extent, bool is_address, const char* array,
                              int axis, const char* file, int line) {
  if (index >= 0 && index < extent + (is_address ? 1 : 0)) return index;
#if defined(__CUDA_ARCH__) || defined(BRAZEN_DEVICE_SOURCE)
  printf("%s:%d: index %lld is out of range for axis %d of %s, of extent %lld\n", file, line, index,
         axis, array, extent);
  __trap();
  return 0;
#else
  Message message(file, line);
  message << "index" << index << "is out of range for axis" << axis << "of" << array >>
      ", of extent" << extent;
#ifdef _OPENMP
  if (omp_get_level() > 0) {
#pragma omp critical(brazen_bounds)
    deferred = message;
    return 0;
  }
#endif
  deferred = {};
  fail(message, Failure::index);
#endif
}

}  // namespace brazen::user
