#pragma once

#include <optional>
#include <string>
#include <vector>

#include "evact/core/files.h"
#include "evact/openset/evidence.h"

namespace evact {

enum class Role { train, calibration, known, unknown };

/// One row of scores.csv.
struct Score {
  std::string video;
  Role split = Role::known;
  std::string label;
  std::string predicted;
  std::optional<double> confidence;
  double uncertainty = 0;
  /// The data set that the video came from.
  std::string source;
  /// Videos of one group are not independent. Without one, it is the file.
  std::string group;
  /// For known videos, where all probabilities were at hand: the true class's place (from 1), its
  /// probability, and the squared distance of the probabilities from the truth.
  std::optional<double> label_rank;
  std::optional<double> label_probability;
  std::optional<double> brier;
  Decomposition parts;

  /// What it shares with the videos on which it depends; empty if there is no telling.
  std::string group_key() const { return group.empty() ? video.substr(0, video.rfind("#t=")) : group; }
};

/// The parts that there are, under the names that they have in all output.
std::vector<std::pair<std::string, double>> named_parts(const Decomposition& parts);

/// Fills in all but `video`, `split`, `source` and `group`. `label` need not be one of `classes`.
Score make_score(const Opinion& opinion, const std::vector<std::string>& classes, const std::string& label);

/// As in "wave (confidence 0.98, uncertainty 0.0123)".
std::string describe_decision(const std::optional<std::string>& label, const std::string& guess,
                              double confidence, double uncertainty);
std::string describe_decision(const Opinion& opinion, const std::vector<std::string>& classes, bool unknown);

/// Numbers are written in full: scores near the clamp differ only in their last digits.
std::string to_csv(const std::vector<Score>& scores);
std::vector<Score> read_scores(const fs::path& path);

/// The lowest of `scores` that is above the share `accept` of them; what is strictly above it is unknown.
double fit_threshold(std::vector<double> scores, double accept);

}  // namespace evact
