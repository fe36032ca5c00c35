#include "ops/profile.h"

#include <fmt/format.h>

#include <utility>

#include "core/error.h"
#include "jit/profile/recorder.h"

namespace brazen {
namespace {

template <class Number>
void require_not_negative(std::string_view option, Number value) {
  if (value >= 0) return;
  throw ValueError(fmt::format("profile_scope: {} must be 0 or more, got {}", option, value));
}

}  // namespace

ProfileScope::ProfileScope(const ProfileOptions& options) {
  require_not_negative("warmup", options.warmup);
  require_not_negative("rerun", options.rerun);
  require_not_negative("time_limit", options.time_limit.count());
  recorder_ = jit::Recorder::open(options);
}

ProfileScope::~ProfileScope() {
  if (recorder_) recorder_->close();
}

Profile ProfileScope::finish() {
  if (!recorder_) throw ValueError("profile_scope: it has finished already");
  return std::exchange(recorder_, nullptr)->close();
}

}  // namespace brazen
