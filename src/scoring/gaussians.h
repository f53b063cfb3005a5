#pragma once

#include "probabilities.h"

namespace evact {

/// Normal distributions that share one covariance. That is kept as the axes in which the rows spread, plus a
/// floor in every direction, so few videos make a small model however long their embeddings are.
class Gaussians {
 public:
  /// The statistics of one distribution for each label below `count`. The squares about the centres are
  /// divided by the number of rows less `lost_rows`.
  static Weights fit(const std::string& name, const Tensor& rows, const std::vector<int>& labels, int count,
                     int lost_rows = 0);
  /// Of one distribution for all rows.
  static Weights fit(const std::string& name, const Tensor& rows, int lost_rows = 0) {
    return fit(name, rows, std::vector<int>(rows.shape()[0]), 1, lost_rows);
  }

  /// Its floor is the setting's ridge.
  Gaussians(const ScoreSetting& setting, const std::string& name);

  double mean_variance() const;
  void set_floor(double variance) { floor_ = variance; }

  /// The squared Mahalanobis distance of one row from each centre.
  Vector distances(const Tensor& row) const;
  double log_determinant() const;

 private:
  Tensor centres_;
  Tensor axes_;
  Vector variances_;
  Tensor centres_on_axes_;
  double floor_;
};

}  // namespace evact
