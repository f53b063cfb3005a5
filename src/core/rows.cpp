#include "evact/core/rows.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "evact/core/error.h"

namespace evact {
namespace {

void check_lengths(std::span<const float> a, std::span<const float> b) {
  if (a.size() != b.size())
    throw Error("vectors of {} and {} numbers cannot be compared", a.size(), b.size());
}

}  // namespace

Tensor class_centres(const Tensor& rows, const std::vector<int>& labels, int count) {
  std::vector<float> sizes(count);
  for (const int label : labels) ++sizes[label];
  Tensor centres({count, rows.shape()[1]}, 0);
  for (int64_t row = 0; const int label : labels) {
    const std::span<float> centre = centres.row(label);
    std::ranges::transform(centre, rows.row(row++), centre.begin(),
                           [&](float sum, float value) { return sum + value / sizes[label]; });
  }
  return centres;
}

Tensor offsets_from(const Tensor& rows, const std::vector<int>& labels, const Tensor& centres) {
  Tensor offsets(rows.shape());
  for (int64_t row = 0; row < std::ssize(labels); ++row) {
    check_lengths(rows.row(row), centres.row(labels[row]));
    std::ranges::transform(rows.row(row), centres.row(labels[row]), offsets.row(row).begin(), std::minus{});
  }
  return offsets;
}

Tensor within_class_scatter(const Tensor& rows, const std::vector<int>& labels, const Tensor& centres) {
  Tensor scatter = offsets_from(rows, labels, centres);
  set_length(scatter, 1);
  return scatter;
}

Tensor unit_rows(const Tensor& rows) {
  Tensor units = rows.clone();
  for (int64_t row = 0; row < units.shape()[0]; ++row) {
    const std::span<float> values = units.row(row);
    const auto length = static_cast<float>(std::sqrt(dot(values, values)));
    for (float& value : values) value /= length > 0 ? length : 1;
  }
  return units;
}

double dot(std::span<const float> a, std::span<const float> b) {
  check_lengths(a, b);
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

double squared_distance(std::span<const float> a, std::span<const float> b) {
  check_lengths(a, b);
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus{},
                            [](float x, float y) { return std::pow(x - y, 2); });
}

double sum_of_squares(const Tensor& tensor) { return dot(tensor.values(), tensor.values()); }

void multiply(const Tensor& tensor, double factor) {
  for (float& value : tensor.values()) value *= static_cast<float>(factor);
}

void set_length(const Tensor& tensor, double length) {
  if (const double squares = sum_of_squares(tensor); squares > 0)
    multiply(tensor, length / std::sqrt(squares));
}

}  // namespace evact
