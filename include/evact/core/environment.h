#pragma once

#include <cstdlib>
#include <string>

#include "evact/core/files.h"

namespace evact {

/// The first of these variables that is set and not empty.
inline std::string environment(std::initializer_list<const char*> names, const std::string& fallback = "") {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    if (value != nullptr && *value != '\0') return value;
  }
  return fallback;
}

inline fs::path user_cache() {
  return environment({"XDG_CACHE_HOME"}, environment({"HOME"}, ".") + "/.cache");
}

}  // namespace evact
