// The names and positions in the source of one phase for a GPU.
#pragma once

#include <string>

#include "jit/cuda/layout.h"
#include "jit/emit/source.h"

namespace brazen::jit {

// The position of a vector axis is a Strip, and a value that depends on one is an array of lanes.
class CudaSymbols : public Names {
 public:
  CudaSymbols(const Schedule& schedule, const Layout& layout);

  const Schedule& schedule;
  const Phase& phase;
  const Layout& layout;

  static std::string_view register_type(DType dtype);
  bool has_lanes(AxisSet axes) const { return (axes & schedule.vector_axes) != 0; }

  // These three are for the current `lane`, where that matters.
  std::string read(int id) const;
  std::string coordinate(int axis) const;
  std::string index(const Index& index);
};

}  // namespace brazen::jit
