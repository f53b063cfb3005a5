#pragma once

#include <vector>

namespace evact {

/// Unknown videos are the positive class, and a higher score means more likely unknown.
class RocCurve {
 public:
  struct Point {
    int known = 0;  // rejected at this threshold
    int unknown = 0;
  };

  /// Neither list may be empty.
  RocCurve(const std::vector<double>& known, const std::vector<double>& unknown);

  /// From nothing rejected to everything, with tied scores moved together.
  const std::vector<Point>& points() const { return points_; }
  double fpr(const Point& point) const { return static_cast<double>(point.known) / points_.back().known; }
  double tpr(const Point& point) const { return static_cast<double>(point.unknown) / points_.back().unknown; }
  static double precision(const Point& point);

  /// A tie counts half.
  double auroc() const;
  /// The trapezoid area under precision against recall, which flatters tied scores.
  double aupr() const;
  double average_precision() const;
  /// At the first point whose TPR reaches `rate`.
  double fpr_at_tpr(double rate) const;
  /// As in the published tables: at the corner of the curve that is nearest to `rate`.
  double fpr_nearest_tpr(double rate) const;
  double tpr_nearest_fpr(double rate) const;

 private:
  std::vector<Point> corners() const;

  std::vector<Point> points_;
};

}  // namespace evact
