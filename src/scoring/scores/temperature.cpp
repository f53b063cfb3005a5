// Temperature scaling (Guo et al., 2017): the softmax at the temperature that suits held-out videos best.

#include <cmath>

#include "../probabilities.h"
#include "../roots.h"

namespace evact {
namespace {

// Held-out videos that are all right would ask for a temperature of 0.
constexpr double widest_factor = 20;

Vector softmax_at(Vector logits, double temperature) {
  for (double& logit : logits) logit /= temperature;
  return softmax(std::move(logits));
}

Weights fit(const ScoreSetting& /*setting*/, const KnownVideos& /*training*/, const KnownVideos& held_out) {
  // The likelihood is greatest where the true classes' logits are as large as expected.
  const auto surplus = [&](double temperature) {
    double sum = 0;
    for (int64_t row = 0; const int label : held_out.labels) {
      const Vector logits = widen(held_out.logits.row(row++));
      sum += logits[label];
      for (size_t k = 0; const double probability : softmax_at(logits, temperature))
        sum -= probability * logits[k++];
    }
    return sum;
  };
  return {{"temperature",
           Tensor({1}, static_cast<float>(root_of_rising(surplus, 1 / widest_factor, widest_factor)))}};
}

Scorer make(const ScoreSetting& setting) {
  return [temperature = setting.statistic("temperature", 1)[0]](const Observation& seen, Opinion& opinion) {
    opinion = opinion_of(softmax_at(view_mean(seen.logits), temperature));
    opinion.uncertainty = shortfall(opinion.probabilities);
  };
}

const ScoreChoice::Registration temperature(
    "temperature", {.make = make, .fit = fit, .range = ScoreKind::share, .needs_held_out = true});

}  // namespace
}  // namespace evact
