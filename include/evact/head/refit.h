#pragma once

#include "evact/recognition/model.h"

namespace evact {

/// How the negatives fared in heads that had not seen them.
struct NegativesReport {
  int tried = 0;
  int rejected = 0;
};

/// Fits a distance head on the model's examples, and its thresholds on examples that the head judging them
/// did not train on. `source` names the data in errors.
NegativesReport refit_head(Model& model, int threads, const std::string& source);

}  // namespace evact
