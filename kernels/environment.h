// Settings come from the environment, where an empty variable means the same as an unset one.
#pragma once

#include <cstdlib>
#include <string>

namespace brazen {

inline std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace brazen
