#pragma once

#include <array>

#include "evact/scoring/score.h"

namespace evact {

/// The number that a regression gives for a video. The uncertainties are variances.
struct Estimate {
  double value = 0;
  double aleatoric = 0;
  double epistemic = 0;

  static constexpr double coverage = 0.9;
  /// Meant to hold the true value with the probability `coverage`.
  std::array<double, 2> interval() const;
};

/// What the four mean logits say by themselves, in the units of the training values.
Estimate read_estimate(const Tensor& logits, const Weights& head);

/// The statistics that tell how far an embedding lies from those of the training videos.
Weights fit_density(const Tensor& embeddings);

/// A held-out video, as a head that did not train on it saw it.
struct ValueTrial {
  double truth = 0;
  Estimate estimate;
  double distance = 0;
};

/// The logits alone know nothing of footage unlike the training videos, and give intervals of no set width.
/// So the epistemic variance grows with the distance from those videos, and both are scaled to make the
/// intervals hold on held-out ones.
class Estimator {
 public:
  /// The setting has the statistics of fit_density, and for estimate() those of fit_spread.
  explicit Estimator(ScoreSetting setting);

  ValueTrial try_on(const Observation& observation, double truth) const;
  Estimate estimate(const Observation& observation) const;

  static Weights fit_spread(const std::vector<ValueTrial>& trials);

 private:
  ScoreSetting setting_;
  std::function<double(const Observation&)> distance_;
};

}  // namespace evact
