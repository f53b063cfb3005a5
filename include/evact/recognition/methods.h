#pragma once

#include "evact/recognition/config.h"

namespace evact {

/// A config with one method's loss, head and score.
struct Method {
  std::string name;
  Config config;
  /// Whether `compare` gives it the negatives.
  bool takes_negatives = false;
  /// For a method that has a rule of its own in place of a fitted threshold.
  std::optional<double> threshold;
};

/// The built-in methods by name, in the order of docs/methods.md.
const nlohmann::ordered_json& built_in_methods();

/// `definitions` has the form of configs/methods.json. Names are found without regard to case and separators.
Method apply_method(const Config& config, const std::string& name,
                    const std::vector<std::string>& settings = {},
                    const nlohmann::ordered_json& definitions = built_in_methods());

}  // namespace evact
