#pragma once

#include "evact/recognition/model.h"

namespace evact {

/// A head, with the examples that it trained on and those that it is tried on.
struct FittedHead {
  Weights weights;
  std::vector<const Example*> training;
  std::vector<const Example*> held_out;
};

/// One for each fold of a cross-validation, and last the one that the model gets.
using HeadFits = std::vector<FittedHead>;

/// Fits the config's head on the model's examples, which must outlive the result. A head that was fine-tuned
/// with the backbone stays as it is. `source` names the data in errors.
HeadFits fit_heads(const Model& model, int threads, const std::string& source);

/// How held-out examples fared in heads that had not seen them.
struct HeldOutReport {
  int negatives = 0;
  int rejected_negatives = 0;
  /// For regression.
  int values = 0;
  double mean_error = 0;
};

/// Gives the model the last head, and its score's statistics. A head that was fitted on examples also gets
/// its thresholds, from the held-out ones. The heads may have been fitted for another score.
HeldOutReport adopt_heads(Model& model, const HeadFits& fits, int threads);

/// Both in turn.
inline HeldOutReport refit_head(Model& model, int threads, const std::string& source) {
  return adopt_heads(model, fit_heads(model, threads, source), threads);
}

}  // namespace evact
