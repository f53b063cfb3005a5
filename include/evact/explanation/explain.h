#pragma once

#include "evact/recognition/recogniser.h"

namespace evact {

struct ExplainRequest {
  Video video;
  /// The class whose evidence is shown; by default the best guess.
  std::optional<int> label;
  Compute compute;
  fs::path out;
};

struct Explanation {
  /// Of the whole video, as predict gives it.
  Opinion opinion;
  int label = 0;
};

/// Writes the video with a heat map of the evidence, above a timeline of it.
Explanation explain(const Model& model, const ExplainRequest& request);

}  // namespace evact
