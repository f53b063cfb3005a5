#include "costs.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "evact/core/rows.h"

namespace evact {
namespace {

constexpr double usual_deviations = 1.5;
// Between unit vectors. Training in one room must not make the next room foreign.
constexpr double least_usual_distance = 0.7;

/// The lowest of the classes' first deciles in one channel.
float calmest_class(const std::vector<const Example*>& examples, int64_t channel) {
  std::map<int, std::vector<float>> amounts;
  for (const Example* example : examples) {
    if (example->label == negative_label) continue;
    for (int64_t view = 0; view < example->features.shape()[0]; ++view)
      amounts[example->label].push_back(example->features.row(view)[channel]);
  }
  float lowest = INFINITY;
  for (auto& [label, values] : amounts) {
    std::ranges::sort(values);
    lowest = std::min(lowest, values[values.size() / 10]);
  }
  return lowest;
}

}  // namespace

Weights fit_scene_cost(const std::vector<const Example*>& examples, const std::vector<FeaturePart>& parts,
                       double weight) {
  std::vector<Tensor> known;
  for (const Example* example : examples) {
    if (example->label != negative_label) known.push_back(example->features);
  }
  const Tensor rows = stack_rows(known);
  const Tensor scale({rows.shape()[1]});
  for (float* next = scale.data(); const FeaturePart& part : parts)
    next = std::fill_n(next, part.channels, part.use == FeaturePart::scene ? 1.F : 0.F);
  set_length(scale, 1);
  const int64_t views = rows.shape()[0];
  for (int64_t view = 0; view < views; ++view)
    std::ranges::transform(rows.row(view), scale.values(), rows.row(view).begin(), std::multiplies{});
  const Tensor centre = mean_row(rows);

  double mean = 0;
  double mean_square = 0;
  const Tensor gap(centre.shape());
  for (int64_t view = 0; view < views; ++view) {
    std::ranges::transform(rows.row(view), centre.values(), gap.data(), std::minus{});
    const double squares = sum_of_squares(gap);
    mean += std::sqrt(squares) / static_cast<double>(views);
    mean_square += squares / static_cast<double>(views);
  }
  const double usual = std::max(
      least_usual_distance, mean + usual_deviations * std::sqrt(std::max(0.0, mean_square - mean * mean)));
  return {{scene_distance_name + ".scale", scale},
          {scene_distance_name + ".centres", centre},
          {scene_cost_name + ".weight", Tensor({1, 1}, static_cast<float>(weight))},
          {scene_cost_name + ".bias", Tensor({1}, static_cast<float>(-weight * usual))}};
}

Weights fit_stillness_cost(const std::vector<const Example*>& examples,
                           const std::vector<FeaturePart>& parts) {
  constexpr float weight = 2;
  const Tensor kernel({1, examples.front()->features.shape()[1]}, 0);
  const Tensor bias({1}, 0);
  int64_t channel = 0;
  for (const FeaturePart& part : parts) {
    if (part.is_amount) {
      kernel.data()[channel] = -weight;
      bias.data()[0] = weight * (calmest_class(examples, channel) - std::numbers::ln2_v<float>);
    }
    channel += part.channels;
  }
  return {{stillness_cost_name + ".weight", kernel}, {stillness_cost_name + ".bias", bias}};
}

}  // namespace evact
