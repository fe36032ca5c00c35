// Brings blocks of any strides into the forms that tiles read. It uses the thread's workspace.
#pragma once

#include "kernels/cpu/products/operand.h"
#include "kernels/cpu/products/routines.h"

namespace brazen::cpu {

struct BlockSize {
  int64_t outer;
  int64_t depth;  // in items
  int item_bytes;
};

// The block, or a copy in the workspace, with a depth stride of 1 and rows of whole words.
Block as_rows_of_words(Block block, BlockSize size, int word_bytes);

// Sets the job's left rows, which last until the next call of either function.
void set_left(TileJob& job, const Method& method, Block block, BlockSize size);

// Writes dense panels, padded with zeros to whole words and a whole panel.
void pack_right(void* panels, const Routines& routines, const Method& method, Block block,
                BlockSize size);

}  // namespace brazen::cpu
