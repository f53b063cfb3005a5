#include "probabilities.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace evact {
namespace {

Vector mean_of(const std::vector<Vector>& rows) {
  Vector mean(rows.front().size());
  for (const Vector& row : rows) std::ranges::transform(mean, row, mean.begin(), std::plus{});
  for (double& value : mean) value /= static_cast<double>(rows.size());
  return mean;
}

}  // namespace

Vector view_mean(const Tensor& rows) {
  std::vector<Vector> views;
  for (int64_t view = 0; view < rows.shape()[0]; ++view) views.push_back(widen(rows.row(view)));
  return mean_of(views);
}

double log_sum_exp(const Vector& values) {
  const double top = std::ranges::max(values);
  double sum = 0;
  for (const double value : values) sum += std::exp(value - top);
  return top + std::log(sum);
}

Vector softmax(Vector logits) {
  // A probability of 0 would have no logarithm.
  constexpr double least_exponent = -700;
  const double normaliser = log_sum_exp(logits);
  for (double& value : logits) value = std::exp(std::max(value - normaliser, least_exponent));
  return logits;
}

Vector mean_softmax(const Tensor& logits) {
  return draws_of(logits, static_cast<int>(logits.shape()[1])).front();
}

double shortfall(Vector probabilities) {
  *std::ranges::max_element(probabilities) = 0;
  return std::accumulate(probabilities.begin(), probabilities.end(), 0.0);
}

Opinion opinion_of(Vector probabilities) {
  Opinion opinion{rank_classes(probabilities)};
  opinion.probabilities = std::move(probabilities);
  return opinion;
}

void choose_measure(Opinion& opinion, Measure measure) {
  const auto& [total, aleatoric, epistemic] = opinion.parts;
  opinion.uncertainty = std::array{total, aleatoric, epistemic}.at(static_cast<size_t>(measure)).value_or(0);
}

Opinion opinion_of_draws(const std::vector<Vector>& draws, Measure measure) {
  Opinion opinion = opinion_of(mean_of(draws));
  double aleatoric = 0;
  for (const Vector& draw : draws) aleatoric += entropy(draw) / static_cast<double>(draws.size());
  opinion.parts = Decomposition::of(entropy(opinion.probabilities), aleatoric);
  choose_measure(opinion, measure);
  return opinion;
}

std::vector<Vector> draws_of(const Tensor& logits, int classes) {
  std::vector<Vector> draws;
  for (int64_t first = 0; first < logits.shape()[1]; first += classes) {
    std::vector<Vector> views;
    for (int64_t view = 0; view < logits.shape()[0]; ++view)
      views.push_back(softmax(widen(logits.row(view).subspan(first, classes))));
    draws.push_back(mean_of(views));
  }
  return draws;
}

}  // namespace evact
