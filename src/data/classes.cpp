#include "evact/data/classes.h"

#include <algorithm>
#include <map>

#include "evact/core/error.h"
#include "evact/core/text.h"

namespace evact {
namespace {

/// The names in the order of their numbers, if every line has a number of its own at the same end.
std::optional<ClassList> by_number(const std::vector<std::string>& lines, bool number_first) {
  std::map<int64_t, std::string> numbered;
  for (const std::string_view line : lines) {
    // "room 1" is a name, so a number at the end needs a separator other than a space.
    const size_t cut = number_first ? line.find_first_of(" \t,;") : line.find_last_of("\t,;");
    if (cut == std::string_view::npos) return {};
    const std::string_view left = trim(line.substr(0, cut));
    const std::string_view right = trim(line.substr(cut + 1));
    const auto number = parse_integer(number_first ? left : right);
    if (!number || !numbered.emplace(*number, number_first ? right : left).second) return {};
  }
  ClassList list;
  for (auto& [number, name] : numbered) {
    list.names.push_back(std::move(name));
    list.numbers.push_back(static_cast<int>(number));
  }
  return list;
}

}  // namespace

ClassIndex::ClassIndex(const std::vector<std::string>& names) {
  for (const std::string& name : names) add(name);
}

std::optional<int> ClassIndex::find(std::string_view name) const {
  const auto found = positions_.find(name_key(name));
  return found == positions_.end() ? std::nullopt : std::optional(found->second);
}

int ClassIndex::add(const std::string& name) {
  const auto [entry, is_new] = positions_.emplace(name_key(name), static_cast<int>(names_.size()));
  if (is_new) names_.push_back(name);
  return entry->second;
}

ClassList read_class_list(const fs::path& path) {
  const std::string text = read_text(path);
  std::vector<std::string> lines;
  for (const std::string_view line : split_lines(text)) {
    if (!trim(line).empty() && !line.starts_with('#')) lines.emplace_back(trim(line));
  }
  if (lines.empty()) throw Error("{}: it names no classes; write one a line", path.string());
  ClassList list = by_number(lines, true).value_or(by_number(lines, false).value_or(ClassList{lines}));
  ClassIndex seen;
  for (const std::string& name : list.names) {
    if (seen.find(name)) throw Error("{}: the class '{}' is named twice", path.string(), name);
    seen.add(name);
  }
  return list;
}

}  // namespace evact
