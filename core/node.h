// One recorded primitive. What a node means never changes; evaluation only gives it a value.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

#include "core/buffer.h"
#include "core/dtype.h"
#include "core/flags.h"
#include "core/op.h"
#include "core/reference_counts.h"
#include "core/shape.h"
#include "core/site.h"

namespace brazen {

struct Attributes {
  int axis = 0;
  std::int64_t start = 0;
  std::int64_t step = 0;
  std::uint64_t bits = 0;

  bool operator==(const Attributes&) const = default;
};

// A permutation in Attributes::bits: the operand's axis for each axis of the result.
constexpr int permuted_axis(std::uint64_t bits, int axis) { return (bits >> (4 * axis)) & 15; }
constexpr std::uint64_t permutation_entry(int axis, int operand_axis) {
  static_assert(kMaxRank <= 16);
  return static_cast<std::uint64_t>(operand_axis) << (4 * axis);
}

// In Attributes::start of maximum and minimum: who gets the gradient where the operands are equal.
enum class Tie : std::uint8_t { shared, first, second };

// In Attributes::start of a max: all terms but one are fillers, so it has the gradient of a sum.
inline constexpr std::int64_t kMaxOfOneTerm = -1;

// In Attributes::start of a broadcast that a matmul made of a factor, and so no array has.
inline constexpr std::int64_t kBroadcastOfFactor = 1;

// In Attributes::axis of a put.
enum class Put : std::uint8_t {
  window,   // no two runs overlap
  plane,    // likewise; see ops/overwriting.cpp
  indexed,  // runs may coincide, and then the last one stays
  add,      // runs may coincide, and are added in order; neither bool nor half types
};

// Why a node that has a history also has a value. See core/history.h.
enum class Standing : std::uint8_t { held, checkpoint, spare };

// Whoever records a node has validated it. By op:
//
//   scalar       0-d; `bits` holds the element's storage bits, zero-extended
//   iota         1-d int64: 0, 1, 2, ...
//   element-wise operands share one dtype and broadcast to the node's shape
//   sqrt         with `start` 1, its gradient at 0 is 0
//   cast         any real dtype to any other
//   complex      of a real and an imaginary part, which broadcast to the node's shape
//   real, imag   that part of a complex operand
//   where        a bool operand and two of the node's dtype, all broadcast
//   check_index  its int32 or int64 operand, if all of it is in [-start, start); else IndexError.
//                `step` is how far negative labels were moved down, for the message
//   narrow_index the int32 nearest to an int64. Unlike a cast, it does not halve a kernel's lanes
//   expression   a user's scalar C++, which `bits` numbers, of any operands, all broadcast
//   reshape      row-major order is kept
//   permute      see permuted_axis
//   broadcast    the operand's axes align with the last axes
//   slice        element i along `axis` is the operand's `start + i * step`
//   pad          the operand begins at `start` along `axis`; a second, 0-d operand fills the rest
//   roll         element i along `axis` is the operand's `(i + start) % extent`; 0 < start < extent
//   window       (i, j) at `axis` is the operand's (i, start + i * step + j), of which i broadcasts
//   custom_call  0-d and born stored: its value is a user's gradient rule (ops/custom.cpp)
//   custom_result its first operand, as output `axis` of the second, a custom_call
//   reductions   over the one `axis`, which the shape drops or keeps as 1. sum and prod take
//                neither bool nor half types; argmax and argmin give int64, and note the axis's
//                extent in `start` for whoever indexes with them; the others keep the dtype. max
//                and min note in `start` how many nodes below them belong to the same call
//   take         the operand's `axis` gives way to the axes of a second, int32 or int64 operand,
//                which is in range and counts from the end where it is negative
//   concat       any number of operands of the node's dtype, along `axis`
//   matmul       of two operands of one dtype and batch shape, with `start` 1 if TF32 will do
//   packed_matmul 2-d, of depth `step`; see Packing
//   convolution  see ConvolutionSettings. These three may have a bias as their last operand, and
//                kernels/product_layouts.h gives their dtypes
//   put          its first operand, with the elements of the second written over it in runs of
//                `bits`. Element k of a run goes to flat position `start + k * step`, plus the
//                run's own in a third, int64 operand if there is one. All are in range
//   cumulative_* along `axis`; neither bool nor half types
//   nonzero      1-d int64: the flat positions where its bool operand is set
//   routine      a function that is built with the library; see jit/opaque/routine.h
//   routine_result output `axis` of its operand, a routine with several
//   code         a user's source; see jit/code/call.h
//   code_result  output `axis` of its operand, a code with several
//
// A node without elements is born stored, and is never an operand.
struct alignas(64) Node {  // NOLINT(*-member-init): what is not yet in use costs no time.
  ReferenceCounts references;
  Op op = Op::buffer;
  DType dtype = DType::float32;
  bool no_fuse = false;  // this and the next two are the flags when the node was recorded
  bool no_grad = false;
  Tier tier = Tier::automatic;
  DeviceId device;                  // where it is computed; a stored value may be elsewhere
  bool is_placed = false;           // by to_device, or an operand was: the flag does not move it
  bool follows_gradient = false;    // it depends on a result of grad
  std::atomic<bool> stored{false};  // once true, `value` is set for as long as the node is held
  std::uint8_t writes_in_row = 0;   // if an assignment made it: those of its kind, itself included
  std::uint32_t operand_count = 0;  // those that it holds: none once it is stored

  // The evaluator's own, under its lock.
  std::uint32_t walk_position = 0;  // in the latest walk that reached this node
  float times_computed = 0;         // by earlier kernels that did not store it; parts count in part

  // History's own. See core/history.h.
  std::uint32_t history_count = 0;  // the operands that it holds or remembers
  union {
    std::array<Node*, 3> inline_operands;
    Node** many_operands;  // owned, if history_count > 3
  };
  Node* next_to_free = nullptr;
  bool is_cut = false;  // it has forgotten operands that a gradient would pass to
  bool was_cut_point = false;
  bool is_only_remembered = false;
  bool keeps_value = false;           // what it would be computed again from has been overwritten
  std::uint8_t times_parts_kept = 0;  // of a put and those before it, in place of a copy

  std::uint64_t birth = 0;     // greater than that of every node recorded before it
  std::int64_t bad_index = 0;  // what a check_index has failed on; 0 is always in range
  BufferRef value;
  Attributes attributes;
  Site site;
  Shape shape;
  struct {
    Node* older;
    Node* newer;
    Standing standing;
  } cut_point;

  std::span<Node* const> operands() const { return slots(operand_count); }
  std::span<Node* const> history() const { return slots(history_count); }
  bool is_stored() const { return stored.load(std::memory_order_acquire); }
  bool passes_gradient() const { return is_inexact(dtype) && !no_grad; }

 private:
  std::span<Node* const> slots(std::uint32_t count) const {
    return {count > 3 ? many_operands : inline_operands.data(), count};
  }
};

namespace detail {
inline constinit std::atomic<std::uint64_t> next_birth = 0;
}  // namespace detail

// For a node that has lost its last holder or been forgotten: frees what history does not need of
// it, and of all that it alone kept alive, without recursion.
void destroy(Node* node) noexcept;

class NodeRef {
 public:
  NodeRef() = default;
  explicit NodeRef(Node* node) : node_(node) {
    if (node_ != nullptr) node_->references.hold();
  }
  // Takes over a reference that the caller already owns.
  static NodeRef adopt(Node* node) {
    NodeRef adopted;
    adopted.node_ = node;
    return adopted;
  }
  NodeRef(const NodeRef& other) : NodeRef(other.node_) {}
  NodeRef(NodeRef&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
  NodeRef& operator=(NodeRef other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~NodeRef() {
    if (node_ != nullptr && node_->references.let_go()) destroy(node_);
  }

  Node* get() const { return node_; }
  Node* operator->() const { return node_; }
  Node& operator*() const { return *node_; }
  explicit operator bool() const { return node_ != nullptr; }

 private:
  Node* node_ = nullptr;
};

// Records a node with this thread's site and flags. Throws ValueError if its size overflows,
// and TypeError for a complex node or operand that the op does not take.
NodeRef make_node(Op op, DType dtype, const Shape& shape, std::span<Node* const> operands,
                  const Attributes& attributes = {});
inline NodeRef make_node(Op op, DType dtype, const Shape& shape,
                         std::initializer_list<Node*> operands, const Attributes& attributes = {}) {
  return make_node(op, dtype, shape, std::span(operands), attributes);
}

// A node for data that already exists.
NodeRef make_stored_node(DType dtype, const Shape& shape, BufferRef value);

// A node that means what `original` does, which only history remembers, over the same operands or
// their likenesses.
NodeRef record_again(const Node& original, std::span<Node* const> operands);

// A new node with the same value, through which no gradient passes.
NodeRef detached(const NodeRef& node);

// Moves a new node to where its operand was placed, if it was. Of several, the first on a GPU
// decides.
inline void follow_placement(Node& node, const Node& operand) {
  if (operand.is_placed && !(node.is_placed && node.device.is_cuda())) [[unlikely]] {
    node.device = operand.device;
    node.is_placed = true;
  }
}

// Gives a pending node its value and lets go of its operands.
void store(Node& node, BufferRef value) noexcept;

// Safe while another thread evaluates the node. None once it is stored.
std::vector<NodeRef> pending_operands(const Node& node);

// Those that are held, and not only remembered.
std::int64_t live_node_count();

}  // namespace brazen
