// The arrays and the data of a code op, as its host code sees them.
#pragma once

#include "kernels/code/prelude/half.h"
#include "kernels/code/prelude/logging.h"

namespace brazen::user {

class Extents {
 public:
  Extents(const int64* extents, int rank) : rank_(rank) {
    memcpy(extents_, extents, rank * sizeof(int64));
  }

  int size() const { return rank_; }
  const int64* begin() const { return extents_; }
  const int64* end() const { return begin() + size(); }
  // A negative axis counts from the end.
  int64 operator[](int axis) const {
    if (axis < -size() || axis >= size()) {
      fail(Message() >> "there is no axis" << axis << "in the shape" << *this, Failure::index);
    }
    return begin()[axis < 0 ? axis + size() : axis];
  }
  template <class... Targets>
  void unpack(Targets&... targets) const {
    if (int{sizeof...(Targets)} != size()) {
      fail(Message() >> "cannot unpack the shape" << *this << "into" << sizeof...(Targets)
                                                  << "names");
    }
    const int64* extent = begin();
    ((targets = *extent++), ...);
  }

 private:
  int rank_;
  int64 extents_[kMostAxes] = {};  // NOLINT(*-avoid-c-arrays)
};

class Descriptor {
 public:
  Descriptor(int number, int item_bytes)
      : shape(invocation->arrays[number].extents, invocation->arrays[number].rank),
        number_(number),
        item_bytes_(item_bytes) {
    measure();
  }

  Extents shape;
  int64 num = 1;
  int64 size = 0;  // in bytes

  int dsize() const { return item_bytes_; }
  template <class T>
  T* ptr() const {
    return static_cast<T*>(invocation->arrays[number_].data);
  }
  template <int kRank>
  void set_shape(const int64 (&extents)[kRank]) {  // NOLINT(*-avoid-c-arrays)
    invocation->host->set_shape(number_, extents, kRank);
    shape = {extents, kRank};
    measure();
  }

 private:
  void measure() {
    num = 1;
    for (const int64 extent : shape) num *= extent;
    size = num * item_bytes_;
  }

  int number_;
  int item_bytes_;
};

class Data {
 public:
  static int count(const char* key) { return find(key) != nullptr ? 1 : 0; }
  static double at(const char* key) {
    const Datum* found = find(key);
    if (found == nullptr) fail(Message() >> "data has no key '" >> key >> "'");
    return found->value;
  }
  double operator[](const char* key) const { return at(key); }

 private:
  static const Datum* find(const char* key) {
    for (int at = 0; at < invocation->data_count; ++at) {
      if (strcmp(invocation->data[at].key, key) == 0) return &invocation->data[at];
    }
    return nullptr;
  }
};

}  // namespace brazen::user
