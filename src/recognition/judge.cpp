#include "evact/recognition/judge.h"

#include <algorithm>
#include <cmath>

#include "evact/algebra/algebra.h"
#include "evact/core/error.h"
#include "evact/engine/engine.h"

namespace evact {
namespace {

/// Takes each row into the space in which a distance head measures. The other heads' graphs do their own.
Tensor embed(const Tensor& features, const NetworkOptions& network, const Weights& weights) {
  if (network.head != heads::distance) return features;
  const std::span<const float> scale = weights.at(distance_name + ".scale").values();
  const Tensor origin = mean_row(weights.at(distance_name + ".centres"));
  Tensor embeddings({features.shape()[0], std::ssize(scale) - std::ranges::count(scale, 0)});
  float* next = embeddings.data();
  for (int64_t row = 0; row < features.shape()[0]; ++row) {
    for (size_t c = 0; const float value : features.row(row)) {
      if (scale[c] != 0) *next++ = value * scale[c] - origin.data()[c];
      ++c;
    }
  }
  return embeddings;
}

}  // namespace

HeadRunner::HeadRunner(const Config& config, size_t classes, const Weights& weights, int threads)
    : network_(config.network),
      setting_{config.score, config.objective, config.network.dropout, static_cast<int>(classes)} {
  for (const auto& [name, tensor] : weights) {
    if (is_head_parameter(name) || is_score_statistic(name)) setting_.weights[name] = tensor;
  }
  runner_ = make_engine(describe_head(network_, describe_encoder(network_).channels(), setting_.classes),
                        setting_.weights, {Precision::fp32, 1});
  use_algebra_threads(threads);
}

Observation HeadRunner::observe(const Tensor& features) const {
  const auto [logits, embeddings, details] =
      runner_->run(features.reshaped({features.shape()[0], 1, 1, 1, features.shape()[1]}));
  if (!all_finite(logits)) throw Error("the model's output is not finite; its weights are broken");
  return {embed(embeddings, network_, setting_.weights), logits, details};
}

void HeadRunner::add_statistics(const Weights& statistics) {
  for (const auto& [name, tensor] : statistics) setting_.weights[statistics_prefix + name] = tensor;
}

Opinion Judge::opine(const Observation& observation, Averaging averaging) const {
  const Objective& objective = head_.setting().objective;
  Opinion opinion = classify(observation.logits, objective);
  scorer_(observation, opinion);
  if (!std::isfinite(opinion.uncertainty))
    throw Error("the model's score is not finite; its weights are broken");
  if (averaging == Averaging::logits) return opinion;
  Opinion closed_set = classify(observation.logits, objective, averaging);
  closed_set.uncertainty = opinion.uncertainty;
  return closed_set;
}

}  // namespace evact
