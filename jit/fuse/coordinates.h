// Which element of an operand a node reads for one of its own elements.
#pragma once

#include <vector>

#include "jit/fuse/shapes.h"
#include "jit/ir/index.h"

namespace brazen::jit {

// One index for each axis of a node. Where the extent is 1, the index is 0.
using Coordinates = std::vector<Index>;

// The position within an operand of a pad or a concat, along its axis. It may be out of range.
Index position_in_piece(const GraphShapes& shapes, int position, int slot, const Coordinates& own,
                        const IndexSpace& space);

// A reduction reads position `reduced_axis` of the axis that it reduces. A take reads position 0
// of the axis that it indexes, to which its gather adds the rest.
Coordinates operand_coordinates(const GraphShapes& shapes, int position, int slot,
                                const Coordinates& own, IndexSpace& space, int reduced_axis);

}  // namespace brazen::jit
