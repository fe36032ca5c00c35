// A bounded cache, for what is slow to prepare and is asked for at every launch.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>

#include "kernels/preparations.h"

namespace brazen::cuda {

// Its owner locks it.
template <class Key, class Value, std::size_t kCapacity>
class Recent {
 public:
  // Calls make() if the key is new. The reference lasts until the next call.
  template <class Make>
  Value& find(const Key& key, const Make& make) {
    auto found = entries_.find(key);
    if (found == entries_.end()) {
      ++preparations;
      if (entries_.size() == kCapacity) {
        entries_.erase(std::ranges::min_element(
            entries_, {}, [](const auto& entry) { return entry.second.last_use; }));
      }
      found = entries_.emplace(key, Entry{make()}).first;
    }
    found->second.last_use = ++clock_;
    return found->second.value;
  }

 private:
  struct Entry {
    Value value;
    std::uint64_t last_use = 0;
  };

  std::map<Key, Entry> entries_;
  std::uint64_t clock_ = 0;
};

}  // namespace brazen::cuda
