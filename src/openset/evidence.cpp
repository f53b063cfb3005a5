#include "evact/openset/evidence.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace evact {
namespace {

double evidence_of(double logit, Evidence kind) {
  if (kind == Evidence::exp) return std::exp(std::clamp(logit, -evidence_clamp, evidence_clamp));
  return kind == Evidence::relu ? std::max(logit, 0.0) : softplus(logit);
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

std::vector<double> Dirichlet::parameters(std::span<const double> logits) const {
  std::vector<double> alpha;
  for (const double logit : logits) alpha.push_back(evidence_of(logit, evidence) + prior_weight);
  return alpha;
}

Decomposition Decomposition::of(double total, double aleatoric) {
  // The difference can be so small that rounding turns its sign.
  return {total, aleatoric, std::max(0.0, total - aleatoric)};
}

std::vector<int> rank_classes(std::span<const double> values) {
  std::vector<int> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](int k) { return values[k]; });
  return order;
}

double entropy(std::span<const double> probabilities) {
  double sum = 0;
  for (const double p : probabilities) sum -= p > 0 ? p * std::log(p) : 0;
  return sum;
}

double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

double digamma(double x) {
  // From 20 on, the series is exact to double precision.
  double below = 0;
  while (x < 20) below += 1 / x++;
  const double r = 1 / (x * x);
  return std::log(x) - 0.5 / x - r * (1.0 / 12 - r * (1.0 / 120 - r * (1.0 / 252 - r / 240))) - below;
}

Opinion form_opinion(std::span<const double> logits, const Dirichlet& dirichlet) {
  const std::vector<double> alpha = dirichlet.parameters(logits);
  const double strength = std::accumulate(alpha.begin(), alpha.end(), 0.0);
  Opinion opinion{
      rank_classes(logits), {}, dirichlet.prior_weight * static_cast<double>(alpha.size()) / strength};
  double expected_entropy = digamma(strength + 1);
  for (const double each : alpha)
    expected_entropy -= opinion.probabilities.emplace_back(each / strength) * digamma(each + 1);
  opinion.parts = Decomposition::of(entropy(opinion.probabilities), expected_entropy);
  return opinion;
}

Opinion combine_views(const Tensor& logits, const Dirichlet& dirichlet, Averaging averaging) {
  Opinion opinion = form_opinion(mean_over(logits, std::identity{}), dirichlet);
  if (averaging == Averaging::probabilities) {
    opinion.probabilities = mean_over(
        logits, [&](const std::vector<double>& view) { return form_opinion(view, dirichlet).probabilities; });
    std::ranges::stable_sort(opinion.ranking, std::greater{},
                             [&](int k) { return opinion.probabilities[k]; });
  }
  return opinion;
}

}  // namespace evact
