// The line of the user's program that recorded a node, for late errors and for explain.
#pragma once

#include <cstdint>
#include <string>

namespace brazen {

struct Site {
  const char* file = nullptr;  // lives as long as the process; null if unknown
  std::uint32_t line = 0;

  // As a default argument, this is the caller's line.
  static constexpr Site here(const char* file = __builtin_FILE(),
                             std::uint32_t line = __builtin_LINE()) {
    return {file, line};
  }
};

inline std::string to_string(Site site) {
  if (site.file == nullptr) return "an unknown line";
  return std::string(site.file) + ":" + std::to_string(site.line);
}

namespace detail {
inline constinit thread_local Site recording_site;
}  // namespace detail

// Names the site of the nodes that this thread records. The outermost scope wins, so the parts of
// a composite carry the line that called it.
class SiteScope {
 public:
  explicit SiteScope(Site site) : outermost_(detail::recording_site.file == nullptr) {
    if (outermost_) detail::recording_site = site;
  }
  ~SiteScope() {
    if (outermost_) detail::recording_site = {};
  }
  SiteScope(const SiteScope&) = delete;
  SiteScope& operator=(const SiteScope&) = delete;

  bool is_outermost() const { return outermost_; }

 private:
  bool outermost_;
};

}  // namespace brazen
