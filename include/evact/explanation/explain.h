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

/// Writes the video with a heat map of the evidence, above a timeline of it. Gives the class that it shows.
int explain(const Model& model, const ExplainRequest& request);

}  // namespace evact
