#pragma once

#include "evact/data/dataset.h"
#include "evact/recognition/methods.h"

namespace evact {

/// What is trained on and what is tested.
struct Protocol {
  std::string name;
  /// Protocols of one family are also reported as their mean.
  std::string family;

  // Names of data. An empty one stands for that of the command line.
  std::string train;
  std::string known;
  std::vector<std::string> unknown;
  std::string negatives;
  /// What stands in for `unknown` in validation.
  std::vector<std::string> validation_unknown;

  /// Classes that are not trained on, and that alone are unknown.
  std::vector<std::string> hold_out;
  std::vector<std::string> exclude_unknown;
  /// Counts an unknown class even if it is named like a known one.
  bool keep_overlap = false;
  int parts = 1;
  std::optional<double> window;
  /// Of the test videos.
  Distortion distortion;

  std::vector<std::string> unknown_names(bool validates) const {
    if (validates) return validation_unknown;
    return unknown.empty() ? std::vector<std::string>{""} : unknown;
  }
};

/// The "compare" object of a config; see docs/compare.md.
struct Experiment {
  Config config;
  /// With the built-in ones, in the form of configs/methods.json.
  std::shared_ptr<const nlohmann::ordered_json> definitions;
  /// None stands for the usual ones.
  std::vector<std::string> methods;
  /// Those that the others are measured against.
  std::vector<std::string> baselines{"dear", "softmax"};
  std::vector<std::string> metrics{"auroc", "closed_set_accuracy", "fpr95",           "oscr", "aurc",
                                   "ece",   "known_accepted",      "unknown_rejected"};
  int seeds = 3;
  /// Unless it is empty, the only known classes.
  std::vector<std::string> classes;
  std::vector<Protocol> protocols{{.name = "test"}};
  /// By backbone, method and protocol: the first of `metrics`, in percent.
  std::map<std::string, std::map<std::string, std::map<std::string, std::vector<double>>>> published;

  /// Keeps the protocols of these names or families.
  void keep_protocols(const std::vector<std::string>& names);
};

/// `base`, unless it is empty, replaces the config that the experiment builds on.
Experiment load_experiment(const std::string& name_or_path, const std::string& base = "");

/// The experiment's methods, each with `settings` (KEY=VALUE) applied last. The name "all" stands for every
/// one that can run.
std::vector<Method> choose_methods(const Experiment& experiment, const std::vector<std::string>& settings,
                                   bool has_negatives);

/// The same for a model that is trained already, so that only scores can differ.
std::vector<Method> choose_scores(const Experiment& experiment, const std::vector<std::string>& settings);

/// The keys that decide what fine-tuning makes of some videos, but for the seed.
std::string training_recipe(const Config& config);

}  // namespace evact
