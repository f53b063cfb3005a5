#pragma once

#include <map>
#include <string_view>

namespace evact {

/// One of the kinds that source files have registered under a name: a head, a loss or a score.
template <class Kind>
class Choice {
 public:
  /// A constant of this type, in a file of the kind's folder, is all that it takes to add one.
  struct Registration {
    Registration(const char* name, const Kind& kind) { table().emplace(name, kind); }
  };

  static const std::map<std::string_view, Kind>& all() { return table(); }

  /// `name` is a literal, or a key of all().
  constexpr explicit Choice(std::string_view name) : name_(name) {}

  std::string_view name() const { return name_; }
  const Kind* operator->() const { return &table().at(name_); }
  bool operator==(const Choice&) const = default;

 private:
  static std::map<std::string_view, Kind>& table() {
    static std::map<std::string_view, Kind> kinds;
    return kinds;
  }

  std::string_view name_;
};

}  // namespace evact
