#include "evact/scoring/score.h"

#include "evact/core/error.h"
#include "evact/models/parameters.h"
#include "probabilities.h"

namespace evact {

Observation join_views(const std::vector<Observation>& parts) {
  Observation all;
  for (const auto member : {&Observation::embeddings, &Observation::logits, &Observation::details}) {
    std::vector<Tensor> rows;
    for (const Observation& part : parts) rows.push_back(part.*member);
    if (rows.front().size() > 0) all.*member = stack_rows(rows);
  }
  return all;
}

Opinion classify(const Tensor& logits, const Objective& objective, Averaging averaging) {
  if (objective.loss->is_evidential) return combine_views(logits, objective.dirichlet, averaging);
  return opinion_of(averaging == Averaging::logits ? softmax(view_mean(logits)) : mean_softmax(logits));
}

const Tensor& ScoreSetting::statistic(const std::string& name) const {
  const auto found = weights.find(statistics_prefix + name);
  if (found == weights.end()) {
    throw Error("the model lacks '{}', which the score {} learns from the training videos; train it again",
                name, options.kind.name());
  }
  return found->second;
}

std::span<const float> ScoreSetting::statistic(const std::string& name, int64_t size) const {
  const Tensor& tensor = statistic(name);
  if (tensor.size() != size)
    throw Error("the model's '{}{}' has the wrong size; restore the file from a copy", statistics_prefix,
                name);
  return tensor.values();
}

}  // namespace evact
