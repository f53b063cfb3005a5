#include "evact/scoring/regression.h"

#include <algorithm>
#include <cmath>

#include "gaussians.h"

namespace evact {
namespace {

// 90% of a normal distribution lies within so many deviations.
constexpr double deviations = 1.644854;

/// What the held-out videos have shown of a head's variances.
struct Spread {
  /// Of the median one.
  double distance;
  double aleatoric;
  double epistemic;
  /// How far a video's own variances count against those medians, from 0 to 1.
  double trust = 1;
  double factor = 1;

  Estimate adjust(const ValueTrial& trial) const {
    const auto blend = [&](double usual, double own) {
      return factor * usual * std::pow(own / usual, trust);
    };
    return {trial.estimate.value, blend(aleatoric, trial.estimate.aleatoric),
            blend(epistemic, trial.estimate.epistemic) * trial.distance / distance};
  }
};
constexpr int64_t spread_numbers = 5;

/// The lowest of `values` that a new one stays below with the probability `share`.
double bound(Vector values, double share) {
  std::ranges::sort(values);
  const auto place = static_cast<size_t>(std::ceil(share * static_cast<double>(values.size() + 1)));
  return std::max(values[std::min(place, values.size()) - 1], 1e-30);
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
  const std::span<const float> stored = setting_.statistic("spread", spread_numbers);
  return Spread{stored[0], stored[1], stored[2], stored[3], stored[4]}.adjust(try_on(observation, 0));
}

Weights Estimator::fit_spread(const std::vector<ValueTrial>& trials) {
  const auto over_trials = [&](double share, const auto& measure) {
    Vector values;
    for (const ValueTrial& trial : trials) values.push_back(measure(trial));
    return bound(values, share);
  };
  const Spread medians{over_trials(0.5, [](const ValueTrial& trial) { return trial.distance; }),
                       over_trials(0.5, [](const ValueTrial& trial) { return trial.estimate.aleatoric; }),
                       over_trials(0.5, [](const ValueTrial& trial) { return trial.estimate.epistemic; })};
  // A head that fits its training videos exactly learns its variances from nothing. So it gets the trust that
  // makes the intervals narrowest.
  std::map<double, Spread> by_width;
  for (const double trust : {0.0, 0.25, 0.5, 1.0}) {
    Spread spread = medians;
    spread.trust = trust;
    spread.factor = over_trials(Estimate::coverage, [&](const ValueTrial& trial) {
      const Estimate estimate = spread.adjust(trial);
      return std::pow((trial.truth - estimate.value) / deviations, 2) /
             (estimate.aleatoric + estimate.epistemic);
    });
    double width = 0;
    for (const ValueTrial& trial : trials) width += spread.adjust(trial).interval()[1] - trial.estimate.value;
    by_width.emplace(width, spread);
  }
  const auto [distance, aleatoric, epistemic, trust, factor] = by_width.begin()->second;
  const Tensor stored({spread_numbers});
  std::ranges::copy(std::array{distance, aleatoric, epistemic, trust, factor}, stored.data());
  return {{"spread", stored}};
}

}  // namespace evact
