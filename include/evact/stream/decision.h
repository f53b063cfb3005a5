#pragma once

#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "evact/openset/evidence.h"

namespace evact {

struct Guess {
  std::string name;
  double probability = 0;
};

/// What is made of one window of a stream, in the light of those before it. Times are in seconds.
struct Decision {
  double start = 0;
  double end = 0;
  /// Nothing for unknown. It changes only when the evidence has long been against it.
  std::optional<std::string> label;
  /// When that label is judged to have begun.
  double since = 0;

  /// The likeliest classes and the uncertainty, smoothed.
  std::vector<Guess> guesses;
  double uncertainty = 1;
  Decomposition parts;
  double threshold = 0;
  /// How far the uncertainty is below the threshold, on a scale that suits every score; see Hysteresis.
  double margin = 0;

  /// Of this window alone.
  Guess window_guess;
  double window_uncertainty = 1;
  /// One row.
  Tensor embedding;
};

/// To the millisecond, so that 0.6 is not written as 0.6000000000000001.
double rounded_time(double seconds);

nlohmann::ordered_json to_json(const Decision& decision);
/// As in "wave (confidence 0.98, uncertainty 0.0123)".
std::string describe(const Decision& decision);

}  // namespace evact
