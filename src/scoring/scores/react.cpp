// ReAct (Sun et al., 2021): the energy, once unusually large activations are cut off.

#include <algorithm>
#include <cmath>

#include "../layer.h"

namespace evact {
namespace {

Weights fit(const ScoreSetting& setting, const KnownVideos& training, const KnownVideos& /*held_out*/) {
  const Tensor copy = training.embeddings.clone();
  const std::span<float> values = copy.values();
  const double percentile = setting.options.percentile > 0 ? setting.options.percentile : 90;
  const auto place = values.begin() + std::lround(percentile / 100 * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return {{"limit", Tensor({1}, *place)}};
}

Scorer make(const ScoreSetting& setting) {
  return reshaped_energy(setting, [limit = setting.statistic("limit", 1)[0]](std::span<float> values) {
    for (float& value : values) value = std::min(value, limit);
  });
}

const ScoreChoice::Registration react("react", {.make = make, .fit = fit, .head = heads::linear});

}  // namespace
}  // namespace evact
