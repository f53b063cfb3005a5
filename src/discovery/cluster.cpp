#include "cluster.h"

#include <algorithm>
#include <cmath>

#include "evact/algebra/algebra.h"

namespace evact {
namespace {

Tensor cosines(const Tensor& rows) {
  const int64_t count = rows.shape()[0];
  const int64_t width = rows.shape()[1];
  const Tensor columns({width, count});
  for (int64_t row = 0; row < count; ++row) {
    double squares = 1e-20;
    for (const float value : rows.row(row)) squares += value * value;
    for (int64_t c = 0; c < width; ++c)
      columns.row(c)[row] = static_cast<float>(rows.row(row)[c] / std::sqrt(squares));
  }
  return cross_products(columns, columns);
}

/// The nearest-neighbour chain, which takes quadratic time.
std::vector<std::vector<int>> merge_while_alike(const Tensor& likeness) {
  const auto count = static_cast<int>(likeness.shape()[0]);
  std::map<int, std::vector<int>> open;
  for (int row = 0; row < count; ++row) open[row] = {row};
  std::vector<std::vector<int>> closed;
  std::vector<int> chain;
  while (!open.empty()) {
    if (chain.empty()) chain.push_back(open.begin()->first);
    const int last = chain.back();
    const std::span<float> to_last = likeness.row(last);
    // Ties go to the link before, so that the chain never runs in a circle.
    const int before = chain.size() > 1 ? chain[chain.size() - 2] : -1;
    int nearest = before;
    for (const auto& [other, rows] : open) {
      if (other != last && to_last[other] > (nearest < 0 ? 0 : to_last[nearest])) nearest = other;
    }
    if (nearest >= 0 && nearest != before) {
      chain.push_back(nearest);
      continue;
    }
    chain.pop_back();
    std::vector<int> rows = std::move(open.extract(last).mapped());
    if (nearest < 0) {
      closed.push_back(std::move(rows));
      continue;
    }
    chain.pop_back();
    const auto share =
        static_cast<float>(rows.size()) / static_cast<float>(rows.size() + open[before].size());
    for (const auto& [other, others] : open) {
      likeness.row(other)[before] = likeness.row(before)[other] =
          std::lerp(likeness.row(before)[other], to_last[other], share);
    }
    open[before].insert(open[before].end(), rows.begin(), rows.end());
  }
  return closed;
}

}  // namespace

std::vector<std::vector<int>> cluster_by_direction(const Tensor& rows) {
  const Tensor likeness = cosines(rows);
  std::vector<std::vector<int>> groups = merge_while_alike(likeness.clone());
  std::vector<double> typicality(rows.shape()[0]);
  for (std::vector<int>& group : groups) {
    for (const int row : group) {
      for (const int other : group) typicality[row] += likeness.row(row)[other];
    }
    std::ranges::stable_sort(group, std::greater{}, [&](int row) { return typicality[row]; });
  }
  std::ranges::stable_sort(groups, std::greater{}, &std::vector<int>::size);
  return groups;
}

}  // namespace evact
