// The scores that need nothing but logits.

#include <algorithm>

#include "../probabilities.h"

namespace evact {
namespace {

template <double (*score)(const Tensor& logits)>
Scorer of_logits(const ScoreSetting& /*setting*/) {
  return [](const Observation& seen, Opinion& opinion) { opinion.uncertainty = score(seen.logits); };
}

double below_top_probability(const Tensor& logits) { return shortfall(softmax(view_mean(logits))); }
double negative_top_logit(const Tensor& logits) { return -std::ranges::max(view_mean(logits)); }
double free_energy(const Tensor& logits) { return -log_sum_exp(view_mean(logits)); }

Scorer averaging_probabilities(const ScoreSetting& /*setting*/) {
  return [](const Observation& seen, Opinion& opinion) {
    opinion = opinion_of(mean_softmax(seen.logits));
    opinion.uncertainty = shortfall(opinion.probabilities);
  };
}

const ScoreChoice::Registration top_probability("max_softmax", {.make = of_logits<below_top_probability>,
                                                                .range = ScoreKind::share});
const ScoreChoice::Registration mean_probability("mean_softmax", {.make = averaging_probabilities,
                                                                  .range = ScoreKind::share});
const ScoreChoice::Registration top_logit("max_logit", {of_logits<negative_top_logit>});
const ScoreChoice::Registration energy("energy", {of_logits<free_energy>});

}  // namespace
}  // namespace evact
