#include "evact/scoring/regression.h"

#include <algorithm>
#include <cmath>

#include "gaussians.h"

namespace evact {
namespace {

// 90% of a normal distribution lies within so many deviations.
constexpr double deviations = 1.644854;

Estimate adjusted(const ValueTrial& trial, double usual_distance, double factor) {
  const auto [value, aleatoric, epistemic] = trial.estimate;
  return {value, factor * aleatoric, factor * epistemic * trial.distance / usual_distance};
}

/// The lowest of `values` that a new one stays below with the probability `share`.
double bound(Vector values, double share) {
  std::ranges::sort(values);
  const auto place = static_cast<size_t>(std::ceil(share * static_cast<double>(values.size() + 1)));
  return std::max(values[std::min(place, values.size()) - 1], 1e-12);
}

}  // namespace

std::array<double, 2> Estimate::interval() const {
  const double reach = deviations * std::sqrt(aleatoric + epistemic);
  return {value - reach, value + reach};
}

Estimate read_estimate(const Tensor& logits, const Weights& head) {
  const Vector mean = view_mean(logits);
  const auto positive = [&](size_t column) { return softplus(mean.at(column)) + least_evidence; };
  const Vector scale = widen(head.at(value_scale_name).values());
  const double aleatoric = scale[1] * scale[1] * positive(3) / positive(2);
  return {scale[0] + scale[1] * mean[0], aleatoric, aleatoric / positive(1)};
}

Weights fit_density(const Tensor& embeddings) { return Gaussians::fit("all", embeddings); }

Estimator::Estimator(ScoreSetting setting)
    : setting_(std::move(setting)), distance_([all = Gaussians(setting_, "all")](const Observation& seen) {
        return all.distances(mean_row(seen.embeddings)).front();
      }) {}

ValueTrial Estimator::try_on(const Observation& observation, double truth) const {
  return {truth, read_estimate(observation.logits, setting_.weights), distance_(observation)};
}

Estimate Estimator::estimate(const Observation& observation) const {
  return adjusted(try_on(observation, 0), setting_.statistic("usual_distance", 1)[0],
                  setting_.statistic("spread", 1)[0]);
}

Weights Estimator::fit_spread(const std::vector<ValueTrial>& trials) {
  Vector distances;
  for (const ValueTrial& trial : trials) distances.push_back(trial.distance);
  const double usual = bound(distances, 0.5);
  Vector needed;
  for (const ValueTrial& trial : trials) {
    const Estimate estimate = adjusted(trial, usual, 1);
    needed.push_back(std::pow((trial.truth - estimate.value) / deviations, 2) /
                     (estimate.aleatoric + estimate.epistemic));
  }
  return {{"usual_distance", Tensor({1}, static_cast<float>(usual))},
          {"spread", Tensor({1}, static_cast<float>(bound(needed, Estimate::coverage)))}};
}

}  // namespace evact
