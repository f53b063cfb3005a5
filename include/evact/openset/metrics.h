#pragma once

#include <nlohmann/json_fwd.hpp>

#include "evact/openset/scores.h"

namespace evact {

/// What tells unknown videos from known ones: a high uncertainty, or a low confidence.
enum class RejectBy { uncertainty, confidence };

struct MetricOptions {
  /// If absent, it is fitted on the calibration rows, or else on the train rows.
  std::optional<double> threshold;
  double accept = 0.95;
  RejectBy reject_by = RejectBy::uncertainty;
  /// Cuts the unknown videos, in order, into parts and averages the threshold-free metrics over them.
  int unknown_parts = 1;
  /// Also gives the intervals, the reliability diagram and each set of unknown videos apart.
  bool in_full = true;
};

/// Every metric of docs/metrics.md. One that the scores cannot give is null.
nlohmann::ordered_json compute_metrics(const std::vector<Score>& scores, const MetricOptions& options);

/// The accuracies of the known rows alone.
nlohmann::ordered_json closed_set_metrics(const std::vector<Score>& scores);

/// The main metrics as lines of text.
std::string summarise_metrics(const nlohmann::ordered_json& metrics);

}  // namespace evact
