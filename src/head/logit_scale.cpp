#include "logit_scale.h"

#include <algorithm>
#include <cmath>

namespace evact {
namespace {

// The largest logit of the median video. It leaves room below the clamp for surer ones.
constexpr double usual_logit = 6.5;

/// The negative log likelihood, as if one more video had been given an even chance of every class: a few
/// videos that are all right would otherwise ask for certainty.
double smoothed_loss(const std::vector<LabelledLogits>& videos, const LogitScale& scale,
                     const Dirichlet& dirichlet) {
  const double doubt = 1 / (static_cast<double>(videos.size()) + 1);
  double loss = 0;
  for (const auto& [label, logits] : videos) {
    const std::vector<double> probabilities =
        combine_views(scale.apply(logits), dirichlet, Averaging::logits).probabilities;
    loss -= (1 - doubt) * std::log(probabilities[label]);
    for (const double probability : probabilities)
      loss -= doubt * std::log(probability) / static_cast<double>(probabilities.size());
  }
  return loss;
}

}  // namespace

Tensor LogitScale::apply(const Tensor& logits) const {
  Tensor scaled(logits.shape());
  std::ranges::transform(logits.values(), scaled.data(),
                         [&](float logit) { return static_cast<float>(factor * logit + offset); });
  return scaled;
}

LogitScale fit_logit_scale(const std::vector<LabelledLogits>& videos, const Dirichlet& dirichlet) {
  std::vector<double> tops;
  tops.reserve(videos.size());
  for (const LabelledLogits& video : videos) tops.push_back(std::ranges::max(video.logits.values()));
  std::ranges::sort(tops);
  const double median = tops[tops.size() / 2];
  // The least sure videos must keep some evidence, or no threshold could lie below them.
  const double largest_factor =
      std::min(12.0, (usual_logit - 0.5) / std::max(median - tops[tops.size() / 100], 1e-6));

  constexpr int steps = 16;
  std::map<double, LogitScale> by_loss;
  for (int step = 0; step < steps; ++step) {
    const double factor = largest_factor * std::pow(0.87, step);
    const LogitScale scale{factor, usual_logit - factor * median};
    by_loss.emplace(smoothed_loss(videos, scale, dirichlet), scale);
  }
  return by_loss.begin()->second;
}

}  // namespace evact
