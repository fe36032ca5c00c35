#include "ops/philox.h"

#include "ops/nodes.h"
#include "ops/operators.h"

namespace brazen {

RandomWords philox_words(const Shape& shape, std::uint64_t stream) {
  const NodeRef positions = nodes::reshape(nodes::iota(shape.element_count()), shape);
  NodeRef low = nodes::constant(stream & 0xffffffff, DType::uint32);
  NodeRef high = nodes::constant(stream >> 32, DType::uint32);
  if (shape.element_count() >> 32 != 0) {
    const Array streams = (Array(nodes::cast(positions, DType::uint64)) >> 32) + stream;
    low = nodes::convert(streams, DType::uint32);
    high = nodes::convert(streams >> 32, DType::uint32);
  }
  const NodeRef counter = nodes::cast(positions, DType::uint32);
  const auto word = [&](Op op) {
    return Array(make_node(op, DType::uint32, shape, {counter.get(), low.get(), high.get()}));
  };
  return {word(Op::philox_first), word(Op::philox_second)};
}

}  // namespace brazen
