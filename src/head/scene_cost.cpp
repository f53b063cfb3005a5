#include "scene_cost.h"

#include <algorithm>
#include <cmath>

#include "evact/head/scatter.h"

namespace evact {
namespace {

constexpr double usual_deviations = 1.5;
// Between unit vectors. Training in one room must not make the next room foreign.
constexpr double least_usual_distance = 0.7;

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

}  // namespace evact
