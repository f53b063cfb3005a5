#pragma once

#include "evact/core/random.h"
#include "evact/scoring/score.h"

namespace evact {

/// A head's linear layer, for scores that run it on other inputs or with other weights.
struct Layer {
  Tensor weight;
  Tensor bias;

  static Layer named(const Weights& weights, const std::string& name, const std::string& suffix = "") {
    return {weights.at(name + ".weight" + suffix), weights.at(name + ".bias" + suffix)};
  }

  Tensor operator()(const Tensor& rows) const;
  /// Its outputs, `count` times over.
  Layer repeated(int count) const;
  /// The same, each time under another mask. Every video meets the same masks, so no result depends on the
  /// order of the videos.
  Layer under_dropout(double rate, int count) const;
};

/// The energy score of a video whose mean embedding `reshape` has changed.
Scorer reshaped_energy(const ScoreSetting& setting, const std::function<void(std::span<float>)>& reshape);

}  // namespace evact
