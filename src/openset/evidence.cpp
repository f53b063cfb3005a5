#include "evact/openset/evidence.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace evact {
namespace {

double evidence_of(double logit, Evidence kind) {
  if (kind == Evidence::exp) return std::exp(std::clamp(logit, -evidence_clamp, evidence_clamp));
  const double positive = std::max(logit, 0.0);
  return kind == Evidence::relu ? positive : positive + std::log1p(std::exp(-std::abs(logit)));
}

std::vector<int> rank(std::span<const double> values) {
  std::vector<int> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](int k) { return values[k]; });
  return order;
}

template <class Values>
std::vector<double> mean_over(const Tensor& logits, Values values_of) {
  const int64_t views = logits.shape().at(0);
  std::vector<double> mean(logits.shape().at(1));
  for (int64_t view = 0; view < views; ++view) {
    const std::vector<double> row(logits.row(view).begin(), logits.row(view).end());
    std::ranges::transform(mean, values_of(row), mean.begin(), std::plus{});
  }
  for (double& value : mean) value /= static_cast<double>(views);
  return mean;
}

}  // namespace

Opinion form_opinion(std::span<const double> logits, Evidence evidence) {
  std::vector<double> alpha;
  for (const double logit : logits) alpha.push_back(evidence_of(logit, evidence) + 1);
  const double strength = std::accumulate(alpha.begin(), alpha.end(), 0.0);
  for (double& value : alpha) value /= strength;
  return {rank(logits), std::move(alpha), static_cast<double>(logits.size()) / strength};
}

Opinion combine_views(const Tensor& logits, Evidence evidence, Averaging averaging) {
  Opinion opinion = form_opinion(mean_over(logits, std::identity{}), evidence);
  if (averaging == Averaging::probabilities) {
    opinion.probabilities = mean_over(
        logits, [&](const std::vector<double>& view) { return form_opinion(view, evidence).probabilities; });
    std::ranges::stable_sort(opinion.ranking, std::greater{},
                             [&](int k) { return opinion.probabilities[k]; });
  }
  return opinion;
}

}  // namespace evact
