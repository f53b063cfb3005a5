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
std::vector<double> mean_over(const std::vector<ViewLogits>& views, Values values_of) {
  std::vector<double> mean(views.front().logits.size());
  int count = 0;
  for (const ViewLogits& view : views) {
    const std::vector<double>& values = values_of(view.logits);
    for (size_t k = 0; k < mean.size(); ++k) mean[k] += view.copies * values[k];
    count += view.copies;
  }
  for (double& value : mean) value /= count;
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

Opinion combine_views(const std::vector<ViewLogits>& views, Evidence evidence, Averaging averaging) {
  Opinion opinion = form_opinion(mean_over(views, std::identity{}), evidence);
  if (averaging == Averaging::probabilities) {
    opinion.probabilities = mean_over(views, [&](const std::vector<double>& logits) {
      return form_opinion(logits, evidence).probabilities;
    });
    std::ranges::stable_sort(opinion.ranking, std::greater{},
                             [&](int k) { return opinion.probabilities[k]; });
  }
  return opinion;
}

}  // namespace evact
