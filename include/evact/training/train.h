#pragma once

#include "evact/data/loader.h"
#include "evact/head/refit.h"

namespace evact {

struct TrainRequest {
  Config config;
  Dataset data;
  /// Without it, validation videos are held out of `data` by group.
  std::optional<Dataset> validation;
  /// Footage that must come out unknown.
  std::optional<Dataset> negatives;
  fs::path folder;
  bool resume = false;
  bool overwrite = false;
  /// Without it, a resumed run keeps its precision, and a new one takes the fastest that the config allows.
  std::optional<Precision> precision;
  int threads = 1;
};

struct TrainResult {
  Model model;
  NegativesReport negatives;
  std::vector<Unreadable> unreadable;
};

/// Trains, fits the thresholds, and writes the model into the run folder.
TrainResult train(TrainRequest request);

/// The config with which a run was started, if it has a checkpoint.
std::optional<Config> config_of_run(const fs::path& folder);

}  // namespace evact
