// Timing the kernels that a piece of a program launches. docs/profiling.md describes it.
#pragma once

#include <memory>

#include "jit/profile/profile.h"  // IWYU pragma: export

namespace brazen {
namespace jit {
class Recorder;
}

// Times each kernel that this thread launches while it lives. It evaluates nothing itself. When
// scopes nest, the innermost one's options hold, and each of them has the runs.
class ProfileScope {
 public:
  // Throws ValueError for a negative option.
  explicit ProfileScope(const ProfileOptions& options = {});
  ~ProfileScope();
  ProfileScope(const ProfileScope&) = delete;
  ProfileScope& operator=(const ProfileScope&) = delete;

  // Ends the scope early. Throws ValueError if it has ended already.
  Profile finish();

 private:
  std::shared_ptr<jit::Recorder> recorder_;
};

}  // namespace brazen
