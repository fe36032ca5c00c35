// An object of cuDNN's graph API: its attributes are set, it is finalised, and then it can be read.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/cuda/library_call.h"

namespace brazen::cuda::cudnn {

// Its methods throw LibraryCall::Refusal.
class Descriptor {
 public:
  explicit Descriptor(int type) {
    Handle made = nullptr;
    require(api().cudnnBackendCreateDescriptor(type, &made), "cudnnBackendCreateDescriptor");
    owner_.reset(made, api().cudnnBackendDestroyDescriptor);
  }

  Handle handle() const { return owner_.get(); }

  // `type` says what a T is.
  template <class T>
  Descriptor& set(int attribute, int type, std::span<const T> values) {
    require(api().cudnnBackendSetAttribute(handle(), attribute, type, std::ssize(values),
                                           static_cast<const void*>(values.data())),
            "cudnnBackendSetAttribute");
    return *this;
  }
  template <class T>
  Descriptor& set(int attribute, int type, const T& value) {
    return set(attribute, type, std::span<const T>(&value, 1));
  }
  Descriptor& set(int attribute, std::span<const std::int64_t> values) {
    return set(attribute, kInt64Value, values);
  }
  Descriptor& set(int attribute, const Descriptor& other) {
    keep(other);
    return set(attribute, kDescriptorValue, other.handle());
  }

  // cuDNN does not promise to copy the descriptors that this one refers to.
  void keep(const Descriptor& other) {
    kept_.insert(kept_.end(), other.kept_.begin(), other.kept_.end());
    kept_.push_back(other.owner_);
  }

  Descriptor& finalize() {
    require(api().cudnnBackendFinalize(handle()), "cudnnBackendFinalize");
    return *this;
  }

  // Returns how many values there are, of which it writes as many as fit.
  template <class T>
  std::int64_t get(int attribute, int type, std::span<T> values) const {
    std::int64_t count = 0;
    require(api().cudnnBackendGetAttribute(handle(), attribute, type, std::ssize(values), &count,
                                           static_cast<void*>(values.data())),
            "cudnnBackendGetAttribute");
    return count;
  }

  // At most `most` descriptors of that type.
  std::vector<Descriptor> get_descriptors(int attribute, int type, std::int64_t most) const {
    std::vector<Descriptor> found;
    std::vector<Handle> handles(most);
    for (Handle& each : handles) {
      each = found.emplace_back(type).handle();
      found.back().keep(*this);
    }
    const std::int64_t count = get(attribute, kDescriptorValue, std::span(handles));
    found.erase(found.begin() + std::min(count, most), found.end());
    return found;
  }

 private:
  static const Api& api() { return *cudnn_library(); }
  static void require(Status status, const char* step) { LibraryCall::require(status, step); }

  std::vector<std::shared_ptr<void>> kept_;
  std::shared_ptr<void> owner_;
};

}  // namespace brazen::cuda::cudnn
