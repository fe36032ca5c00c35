// The names in the source of one phase. Asking for the name of an argument is what adds it to the
// phase's arguments, so the source depends on nothing but the IR's structure.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "jit/cpu/emit.h"
#include "jit/cpu/geometry.h"

namespace brazen::jit {

class Symbols {
 public:
  Symbols(const Schedule& schedule, const LoopNest& nest, const Geometry& geometry);

  const Schedule& schedule;
  const LoopNest& nest;
  const Geometry& geometry;

  static std::string value(int id) { return "v" + std::to_string(id); }
  static std::string position(int axis) { return "i" + std::to_string(axis); }
  static std::string_view type(DType dtype) { return info(dtype).short_name; }

  // A literal, or a constant named after `role` when it is first asked for.
  std::string size(Size size, std::string_view role = "size");
  std::string array(int source, DType dtype, bool is_written);
  std::string word(Argument argument);
  // A pointer to a region of scratch memory.
  std::string scratch(const std::string& name, std::string_view element, const Region& region);
  // With `lane_axis`, as a function of `lane`.
  std::string index(const Index& index, int lane_axis = kNone);

  // The positions that the axis has in this task or strip, or else in all.
  std::string first(int axis) const;
  std::string end(int axis);
  std::string extent(int axis);
  std::string within_strip(int axis) const;

  const std::vector<Argument>& arguments() const { return arguments_; }
  const std::string& declarations() const { return declarations_; }

 private:
  bool has_range(int axis) const { return geometry.spans.contains(axis); }
  std::string next_name(std::string_view role);

  std::vector<Argument> arguments_;
  std::map<Argument, std::string> names_;
  std::map<std::string, int, std::less<>> role_counts_;
  std::set<std::string> regions_;
  std::string declarations_;
};

}  // namespace brazen::jit
