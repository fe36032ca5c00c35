#include "ops/stacking.h"

#include <vector>

#include "ops/joining.h"
#include "ops/recording.h"
#include "ops/views.h"

namespace brazen {
namespace {

template <class Shaped>
Array joined(std::string_view op_name, std::span<const Array> arrays, int axis, Site site,
             const Shaped& shaped) {
  const Recording recording(op_name, site);
  std::vector<Array> parts;
  parts.reserve(arrays.size());
  for (const Array& array : arrays) parts.push_back(shaped(array));
  return recording.finish(concat(parts, axis));
}

}  // namespace

Array atleast(const Operand& x, int rank) {
  const Recording recording("atleast", x.site());
  if (rank < 1 || rank > 3) fail<ValueError>("the rank is 1, 2 or 3, got {}", rank);
  if (x.ndim() >= rank) return x.array();
  Shape shape = x.shape();
  if (x.ndim() == 1) shape = {1, shape[0]};
  while (shape.rank() < rank) shape.push_back(1);
  return recording.finish(reshape(x, shape));
}

Array hstack(std::span<const Array> arrays, Site site) {
  const int axis = !arrays.empty() && arrays.front().ndim() > 1 ? 1 : 0;
  return joined("hstack", arrays, axis, site, [](const Array& x) { return atleast(x, 1); });
}

Array vstack(std::span<const Array> arrays, Site site) {
  return joined("vstack", arrays, 0, site, [](const Array& x) { return atleast(x, 2); });
}

Array dstack(std::span<const Array> arrays, Site site) {
  return joined("dstack", arrays, 2, site, [](const Array& x) { return atleast(x, 3); });
}

Array column_stack(std::span<const Array> arrays, Site site) {
  return joined("column_stack", arrays, 1, site,
                [](const Array& x) { return x.ndim() < 2 ? reshape(x, {x.size(), 1}) : x; });
}

}  // namespace brazen
