#include "jit/cuda/symbols.h"

namespace brazen::jit {

CudaSymbols::CudaSymbols(const Schedule& schedule, const Layout& layout)
    : Names(layout.needs_64_bits ? "i64" : "i32"),
      schedule(schedule),
      phase(schedule.phase),
      layout(layout) {
  for (const int axis : schedule.order) size(phase.space.axes[axis].extent, "extent");
}

std::string_view CudaSymbols::register_type(DType dtype) {
  if (dtype == DType::boolean) return "bool";
  return type(is_half(dtype) ? DType::float32 : dtype);
}

std::string CudaSymbols::read(int id) const {
  return value(id) + (has_lanes(phase[id].axes) ? "[lane]" : "");
}

std::string CudaSymbols::coordinate(int axis) const {
  return position(axis) + (has_lanes(only(axis)) ? "[lane]" : "");
}

std::string CudaSymbols::index(const Index& index) {
  return phase.space.print(
      index, [&](Size each) { return size(each); }, [&](int axis) { return coordinate(axis); });
}

}  // namespace brazen::jit
