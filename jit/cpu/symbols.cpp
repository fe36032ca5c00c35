#include "jit/cpu/symbols.h"

#include <fmt/core.h>

#include <algorithm>

namespace brazen::jit {

Symbols::Symbols(const Schedule& schedule, const LoopNest& nest, const Geometry& geometry)
    : schedule(schedule), nest(nest), geometry(geometry) {
  for (const int axis : schedule.order) size(schedule.phase.space.axes[axis].extent, "extent");
}

std::string Symbols::next_name(std::string_view role) {
  return fmt::format("{}{}", role, role_counts_[std::string(role)]++);
}

std::string Symbols::word(Argument argument) {
  auto place = std::ranges::find(arguments_, argument);
  if (place == arguments_.end()) place = arguments_.insert(place, argument);
  return fmt::format("arguments[{}]", place - arguments_.begin());
}

std::string Symbols::size(Size size, std::string_view role) {
  if (size.constant()) return to_string(size);
  const auto [entry, is_new] = names_.try_emplace({Argument::Kind::size, size.id()});
  if (is_new) {
    entry->second = next_name(role);
    declarations_ += fmt::format("  const i64 {} = {};\n", entry->second, word(entry->first));
  }
  return entry->second;
}

std::string Symbols::array(int source, DType dtype, bool is_written) {
  const auto [entry, is_new] = names_.try_emplace({Argument::Kind::array, source});
  if (is_new) {
    entry->second = next_name(is_written ? "output" : "input");
    declarations_ += fmt::format("  auto* const {} = reinterpret_cast<{}{}*>({});\n", entry->second,
                                 is_written ? "" : "const ", type(dtype), word(entry->first));
  }
  return entry->second;
}

std::string Symbols::scratch(const std::string& name, std::string_view element,
                             const Region& region) {
  if (regions_.insert(name).second) {
    const std::string offset = size(region.offset, "offset");
    declarations_ += fmt::format("  auto* const {} = reinterpret_cast<{}*>(scratch + {});\n", name,
                                 element, offset);
  }
  return name;
}

std::string Symbols::index(const Index& index, int lane_axis) {
  return schedule.phase.space.print(
      index, [&](Size each) { return size(each); },
      [&](int axis) {
        return axis == lane_axis ? fmt::format("({} + lane)", position(axis)) : position(axis);
      });
}

std::string Symbols::first(int axis) const {
  return has_range(axis) ? fmt::format("first{}", axis) : "0";
}

std::string Symbols::end(int axis) {
  return has_range(axis) ? fmt::format("end{}", axis) : extent(axis);
}

std::string Symbols::extent(int axis) {
  const Axis& loop = schedule.phase.space.axes[axis];
  std::string whole = size(loop.extent);
  if (loop.block_axis == kNone) return whole;
  return fmt::format("lesser({0}, {1} - {2} * {0})", whole, size(loop.run_length, "length"),
                     position(loop.block_axis));
}

std::string Symbols::within_strip(int axis) const {
  if (axis == kNone) return "0";
  return has_range(axis) ? fmt::format("{} - {}", position(axis), first(axis)) : position(axis);
}

}  // namespace brazen::jit
