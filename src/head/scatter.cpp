#include "evact/head/scatter.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace evact {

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

Tensor within_class_scatter(const Tensor& rows, const std::vector<int>& labels, const Tensor& centres) {
  Tensor scatter(rows.shape());
  for (int64_t row = 0; row < std::ssize(labels); ++row) {
    std::ranges::transform(rows.row(row), centres.row(labels[row]), scatter.row(row).begin(), std::minus{});
  }
  set_length(scatter, 1);
  return scatter;
}

double dot(std::span<const float> a, std::span<const float> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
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
