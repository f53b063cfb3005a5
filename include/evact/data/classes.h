#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "evact/core/files.h"

namespace evact {

/// Finds classes by name, whatever their letter case and word separators.
class ClassIndex {
 public:
  explicit ClassIndex(const std::vector<std::string>& names = {});

  std::optional<int> find(std::string_view name) const;
  /// The position of `name`, which is appended if it is new.
  int add(const std::string& name);
  const std::vector<std::string>& names() const { return names_; }

 private:
  std::vector<std::string> names_;
  std::unordered_map<std::string, int> positions_;
};

struct ClassList {
  std::vector<std::string> names;
  /// One for each name, rising; or none, if the file gave none.
  std::vector<int> numbers;
};

/// One class a line: "name", "1 name" (UCF-101) or "name,0" (Moments in Time). Numbers give the order.
ClassList read_class_list(const fs::path& path);

}  // namespace evact
