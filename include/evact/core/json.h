#pragma once

#include <string>

#include <nlohmann/json.hpp>

namespace evact {

/// JSON text in which bytes that are not UTF-8, as file names may hold, become U+FFFD.
template <class Json>
std::string json_text(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace evact
