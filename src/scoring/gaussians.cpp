#include "gaussians.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "evact/algebra/algebra.h"
#include "evact/core/rows.h"

namespace evact {

Weights Gaussians::fit(const std::string& name, const Tensor& rows, const std::vector<int>& labels, int count,
                       int lost_rows) {
  const Tensor centres = class_centres(rows, labels, count);
  const auto [axes, variances] = principal_axes(offsets_from(rows, labels, centres));
  multiply(variances, 1 / std::max(1.0, static_cast<double>(std::ssize(labels) - lost_rows)));
  return {{name + ".centres", centres}, {name + ".axes", axes}, {name + ".variances", variances}};
}

Gaussians::Gaussians(const ScoreSetting& setting, const std::string& name)
    : centres_(setting.statistic(name + ".centres")),
      axes_(setting.statistic(name + ".axes")),
      variances_(widen(setting.statistic(name + ".variances", axes_.shape().at(0)))),
      centres_on_axes_(row_products(centres_, axes_)),
      floor_(setting.options.ridge * mean_variance()) {}

double Gaussians::mean_variance() const {
  return std::accumulate(variances_.begin(), variances_.end(), 0.0) / static_cast<double>(axes_.shape()[1]);
}

Vector Gaussians::distances(const Tensor& row) const {
  const Tensor on_axes = row_products(row, axes_);
  const bool has_rest = axes_.shape()[0] < axes_.shape()[1];
  Vector result;
  for (int64_t k = 0; k < centres_.shape()[0]; ++k) {
    double distance = 0;
    double rest = squared_distance(row.values(), centres_.row(k));
    for (size_t axis = 0; const float centre : centres_on_axes_.row(k)) {
      const double square = std::pow(on_axes.data()[axis] - centre, 2);
      distance += square / (variances_[axis++] + floor_);
      rest -= square;
    }
    result.push_back(distance + (has_rest ? std::max(rest, 0.0) / floor_ : 0));
  }
  return result;
}

double Gaussians::log_determinant() const {
  double sum = static_cast<double>(axes_.shape()[1] - axes_.shape()[0]) * std::log(floor_);
  for (const double variance : variances_) sum += std::log(variance + floor_);
  return sum;
}

}  // namespace evact
