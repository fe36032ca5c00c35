// Internal: records a call of a function that is built with the library.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/array.h"
#include "jit/opaque/routine.h"

namespace brazen {

using jit::ArrayType;
using jit::RoutineBody;
using jit::RoutineCall;

// The name must be a literal. The results have no gradient until with_gradient gives them one. If
// none of them has elements, nothing runs.
std::vector<Array> record_routine(std::string_view name, std::span<const Array> inputs,
                                  std::vector<ArrayType> outputs, RoutineBody on_cpu,
                                  RoutineBody on_gpu = {});

}  // namespace brazen
