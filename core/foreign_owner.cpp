#include "core/foreign_owner.h"

#include <utility>

namespace brazen {
namespace {

constinit thread_local OwnerHold* innermost = nullptr;

}  // namespace

OwnerHold::OwnerHold() : outer_(std::exchange(innermost, this)) {}

OwnerHold::~OwnerHold() { innermost = outer_; }

void OwnerHold::release(std::shared_ptr<void> owner) noexcept {
  if (innermost != nullptr) innermost->owners_.push_back(std::move(owner));
}

}  // namespace brazen
