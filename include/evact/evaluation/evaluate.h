#pragma once

#include "evact/openset/metrics.h"
#include "evact/recognition/recogniser.h"

namespace evact {

struct EvalRequest {
  Dataset known;
  std::vector<Dataset> unknown;
  /// Cuts every video to its centred seconds.
  std::optional<double> window;
  /// Counts a class as unknown even if the model has one of that name, as DEAR's protocol does.
  bool keep_overlap = false;
  /// Also runs the config's closed-set views over the known videos.
  bool closed_set = false;
  std::optional<double> threshold;
  int unknown_parts = 1;
  Compute compute;
  fs::path folder;
  bool overwrite = false;
};

/// Settles which side each class is on, for a model of `classes`. Gives those that were taken off the unknown
/// side because they are named like a known one, unless `keep_overlap` leaves them there.
std::vector<std::string> separate_classes(const std::vector<std::string>& classes, Dataset& known,
                                          std::vector<Dataset>& unknown, bool keep_overlap);

/// Writes scores.csv, metrics.json and report.html, and returns the metrics.
nlohmann::ordered_json evaluate(Model model, EvalRequest request);

}  // namespace evact
