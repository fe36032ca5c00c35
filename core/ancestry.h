// The nodes that one node was made from, whether they are pending, stored or only remembered.
#pragma once

#include <cstdint>
#include <vector>

#include "core/node.h"

namespace brazen {

// A snapshot: other threads may evaluate the nodes and cut their history meanwhile.
class Ancestry {
 public:
  struct Entry {
    Node* node;  // only what never changes may be read through this
    NodeRef holder;
    std::vector<int> operands{};
    bool is_cut = false;
    bool is_remembered = false;  // by this snapshot, since it had no holder
  };

  // The root is entry 0. It leaves out what cannot lead a gradient to a node of `oldest_birth` or
  // later, unless that is needed to compute the rest.
  Ancestry(const NodeRef& root, std::uint64_t oldest_birth);
  ~Ancestry();
  Ancestry(const Ancestry&) = delete;
  Ancestry& operator=(const Ancestry&) = delete;

  const Entry& operator[](int position) const { return entries_[position]; }
  // Every position, with operands before their readers.
  std::vector<int> oldest_first() const;

  // The node itself if it still has a holder, or else one recorded again in its likeness. Throws
  // ValueError if that needs values which were overwritten.
  NodeRef value(int position);

 private:
  Ancestry() = default;
  int add(Node* node);

  std::vector<Entry> entries_;
};

}  // namespace brazen
