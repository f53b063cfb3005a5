#include "evact/openset/paired.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "evact/core/random.h"

namespace evact {
namespace {

constexpr size_t draw_count = 2000;

/// With a mean of 1.
double poisson(Random& random) {
  double count = 0;
  double chance = 1 / std::numbers::e;
  double left = random.uniform();
  while (left > chance && chance > 0) {
    left -= chance;
    chance /= ++count;
  }
  return count;
}

struct Ranked {
  double uncertainty;
  size_t group;
  bool is_known;
  bool is_right;
};

/// `rows` are in rising order. Gives AUROC and accuracy.
std::pair<double, double> measure(const std::vector<Ranked>& rows, const std::vector<double>& weights) {
  double known = 0;
  double unknown = 0;
  double right = 0;
  double area = 0;
  for (auto row = rows.begin(); row != rows.end();) {
    double tied_known = 0;
    double tied_unknown = 0;
    for (const double score = row->uncertainty; row != rows.end() && row->uncertainty == score; ++row) {
      (row->is_known ? tied_known : tied_unknown) += weights[row->group];
      right += row->is_right ? weights[row->group] : 0;
    }
    area += tied_unknown * (known + tied_known / 2);
    known += tied_known;
    unknown += tied_unknown;
  }
  return {area / (known * unknown), right / known};
}

}  // namespace

void Draws::add(const Draws& other, double factor) {
  values.resize(draw_count);
  for (size_t i = 0; i < other.values.size(); ++i) values[i] += factor * other.values[i];
}

std::optional<Interval> Draws::interval() const {
  std::vector<double> sorted = values;
  std::erase_if(sorted, [](double value) { return std::isnan(value); });
  if (sorted.size() < draw_count * 9 / 10) return {};
  std::ranges::sort(sorted);
  const size_t tail = (sorted.size() - 1) / 40;
  return Interval{sorted[tail], sorted[sorted.size() - 1 - tail]};
}

std::map<std::string, Draws> draw_metrics(const std::vector<Score>& scores) {
  std::map<std::string, size_t> positions;
  std::vector<Random> groups;
  std::vector<Ranked> rows;
  for (const Score& score : scores) {
    const bool is_known = score.split == Role::known;
    if (!is_known && score.split != Role::unknown) continue;
    const auto [entry, is_new] = positions.emplace(score.group_key(), groups.size());
    if (is_new) groups.emplace_back(0, entry->first);
    rows.push_back({score.uncertainty, entry->second, is_known, is_known && is_correct(score)});
  }
  std::ranges::sort(rows, {}, &Ranked::uncertainty);

  Draws auroc;
  Draws accuracy;
  std::vector<double> weights(groups.size());
  for (size_t draw = 0; draw < draw_count; ++draw) {
    std::ranges::transform(groups, weights.begin(), poisson);
    std::tie(auroc.values.emplace_back(), accuracy.values.emplace_back()) = measure(rows, weights);
  }
  return {{"auroc", auroc}, {"closed_set_accuracy", accuracy}};
}

double rank_correlation(const std::vector<double>& a, const std::vector<double>& b) {
  const auto centred_ranks = [](std::vector<double> values) {
    std::vector<double> sorted = values;
    std::ranges::sort(sorted);
    for (double& value : values) {
      const auto ties = std::ranges::equal_range(sorted, value);
      value = static_cast<double>((ties.begin() - sorted.begin()) - (sorted.end() - ties.end()));
    }
    return values;
  };
  const auto product = [](const std::vector<double>& x, const std::vector<double>& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
  };
  const std::vector<double> x = centred_ranks(a);
  const std::vector<double> y = centred_ranks(b);
  return x == y ? 1 : product(x, y) / std::max(1.0, std::sqrt(product(x, x) * product(y, y)));
}

}  // namespace evact
