// ASH (Djurisic et al., 2023) and SCALE (Xu et al., 2024): the energy, once an embedding is reshaped by its
// largest entries.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "../layer.h"

namespace evact {
namespace {

enum Shaping { pruned, binarised, pruned_and_scaled, scaled };

void reshape(std::span<float> values, Shaping shaping, double percentile) {
  const int64_t size = std::ssize(values);
  const auto kept = std::max<int64_t>(1, size - std::llrint(static_cast<double>(size) * percentile / 100));
  std::vector<int64_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::nth_element(order, order.begin() + kept - 1, std::greater{},
                           [&](int64_t i) { return values[i]; });
  const double all = std::accumulate(values.begin(), values.end(), 0.0);
  double largest = 0;
  for (const int64_t i : std::span(order).first(kept)) largest += values[i];
  const auto factor = static_cast<float>(largest > 0 ? std::exp(all / largest) : 1);

  for (int64_t place = 0; const int64_t i : order) {
    if (shaping == binarised) values[i] = static_cast<float>(all / static_cast<double>(kept));
    if (shaping == pruned_and_scaled || shaping == scaled) values[i] *= factor;
    if (place++ >= kept && shaping != scaled) values[i] = 0;
  }
}

template <Shaping shaping, int usual_percentile>
constexpr ScoreKind kind{.make =
                             [](const ScoreSetting& setting) {
                               const double percentile = setting.options.percentile > 0
                                                             ? setting.options.percentile
                                                             : usual_percentile;
                               return reshaped_energy(setting, [=](std::span<float> values) {
                                 reshape(values, shaping, percentile);
                               });
                             },
                         .head = heads::linear};

const ScoreChoice::Registration ash_p("ash_p", kind<pruned, 65>);
const ScoreChoice::Registration ash_b("ash_b", kind<binarised, 65>);
const ScoreChoice::Registration ash_s("ash_s", kind<pruned_and_scaled, 90>);
const ScoreChoice::Registration scale("scale", kind<scaled, 85>);

}  // namespace
}  // namespace evact
