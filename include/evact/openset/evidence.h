#pragma once

#include <span>
#include <vector>

#include "evact/core/tensor.h"

namespace evact {

/// How a logit becomes evidence. `exp` clamps the logit to +-evidence_clamp first.
enum class Evidence { exp, relu, softplus };

constexpr double evidence_clamp = 10;

/// The class of footage that must give no evidence, and so come out unknown.
constexpr int negative_label = -1;

/// What the Dirichlet distribution with alpha = evidence + 1 says about one video.
struct Opinion {
  /// Every class, the most likely first. Clamped logits tie in probability, so the logits decide.
  std::vector<int> ranking;
  /// alpha / sum(alpha).
  std::vector<double> probabilities;
  /// classes / sum(alpha), from 0 to 1.
  double uncertainty = 1;

  int best() const { return ranking.front(); }
  double confidence() const { return probabilities[best()]; }
};

Opinion form_opinion(std::span<const double> logits, Evidence evidence);

enum class Averaging {
  /// Evidence from the mean logits: the open-set decision.
  logits,
  /// The mean of the views' probabilities: DEAR's validation and closed-set test.
  probabilities,
};

/// `logits` has a row for each view. The uncertainty is always that of the mean logits.
Opinion combine_views(const Tensor& logits, Evidence evidence, Averaging averaging);

}  // namespace evact
