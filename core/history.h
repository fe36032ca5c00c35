// What is kept of evaluated nodes so that they can still be differentiated.
//
// A stored float node remembers its operands and does not hold them. Until the process first takes
// a gradient, one that is only remembered gives up its value at once if that can be computed again,
// so buffers are reused as if there were no history. After that, such values are spares, which stay
// while the budget allows.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/node.h"
#include "core/pool.h"

namespace brazen {

// Guards what each node remembers. Nothing that takes another of brazen's locks runs under it.
SpinLock& history_lock();

struct HistorySize {
  std::int64_t nodes = 0;  // that nothing holds
  std::int64_t value_bytes = 0;
};
HistorySize history_size();
std::int64_t history_bytes();  // of both

// The flag `history_budget`, or its default for the arrays now alive.
std::int64_t history_budget();

// Drops spare values, and then cuts the oldest history, until the rest fits.
void trim_history(std::int64_t budget) noexcept;
void drop_spares(std::int64_t budget) noexcept;
// If history has filled half its budget, cuts it at the stored nodes up to this birth.
void trim_history_up_to(std::uint64_t birth) noexcept;

// Whether a pending node will remember its operands once it is stored.
bool needs_history(const Node& node);

// Keeps hold of some nodes, but not of their values, until their history is to end.
class RememberedNodes {
 public:
  RememberedNodes() = default;
  ~RememberedNodes();
  RememberedNodes(const RememberedNodes&) = delete;
  RememberedNodes& operator=(const RememberedNodes&) = delete;

  void add(std::span<Node* const> nodes);
  // Cuts history at those that have a value.
  void cut() noexcept;

 private:
  std::vector<Node*> nodes_;
};

// For a gradient, under the lock: adds a holder to a node that has one or has kept a value that it
// could compute again, and says whether it did.
bool hold_if_valued(Node& node);

// Whether history needs nothing of a put's stored first operand now, but would need all of it as
// soon as a reader was evaluated.
bool history_would_want_copy(const Node& put);
// The buffer of a stored operand that a put or a code op writes over, which loses it. Null if
// anything else holds that, or if history has read it, could not compute it again and has room to
// keep it.
BufferRef take_for_overwriting(Node& writer, int slot = 0);
// Undoes that, if the put has failed.
void give_back_unwritten(Node& put, BufferRef value) noexcept;

// The versions of memory that another library can change. See ops/sharing.h.
struct SharedValue {
  std::uint64_t birth;  // of its node
  BufferRef memory;
};
void store_shared(Node& node, BufferRef memory);
std::vector<SharedValue> shared_values();
// Ends that, between evaluations. Without a copy the node loses its values, which fails if it is
// still held.
bool replace_shared_value(std::uint64_t birth, BufferRef copy);

}  // namespace brazen
