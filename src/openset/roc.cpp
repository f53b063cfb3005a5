#include "evact/openset/roc.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace evact {
namespace {

template <class Slice>
double sum_over_steps(const std::vector<RocCurve::Point>& points, Slice slice) {
  double sum = 0;
  for (size_t i = 1; i < points.size(); ++i) sum += slice(points[i - 1], points[i]);
  return sum;
}

}  // namespace

RocCurve::RocCurve(const std::vector<double>& known, const std::vector<double>& unknown) : points_(1) {
  std::map<double, Point, std::greater<>> at_score;
  for (const double score : known) ++at_score[score].known;
  for (const double score : unknown) ++at_score[score].unknown;
  for (const auto& [score, step] : at_score) {
    points_.push_back({points_.back().known + step.known, points_.back().unknown + step.unknown});
  }
}

double RocCurve::precision(const Point& point) {
  const int rejected = point.known + point.unknown;
  return rejected == 0 ? 1 : static_cast<double>(point.unknown) / rejected;
}

double RocCurve::auroc() const {
  return sum_over_steps(points_, [&](Point a, Point b) { return (fpr(b) - fpr(a)) * (tpr(a) + tpr(b)) / 2; });
}

double RocCurve::aupr() const {
  return sum_over_steps(
      points_, [&](Point a, Point b) { return (tpr(b) - tpr(a)) * (precision(a) + precision(b)) / 2; });
}

double RocCurve::average_precision() const {
  return sum_over_steps(points_, [&](Point a, Point b) { return (tpr(b) - tpr(a)) * precision(b); });
}

double RocCurve::fpr_at_tpr(double rate) const {
  return fpr(*std::ranges::find_if(points_, [&](Point point) { return tpr(point) >= rate; }));
}

double RocCurve::fpr_nearest_tpr(double rate) const {
  return fpr(std::ranges::min(corners(), {}, [&](Point point) { return std::abs(tpr(point) - rate); }));
}

double RocCurve::tpr_nearest_fpr(double rate) const {
  return tpr(std::ranges::min(corners(), {}, [&](Point point) { return std::abs(fpr(point) - rate); }));
}

// scikit-learn, which made the published figures, drops each point that lies midway between its neighbours,
// except the first after the origin.
std::vector<RocCurve::Point> RocCurve::corners() const {
  std::vector<Point> kept;
  for (size_t i = 0; i < points_.size(); ++i) {
    const bool midway = i > 1 && i + 1 < points_.size() &&
                        2 * points_[i].known == points_[i - 1].known + points_[i + 1].known &&
                        2 * points_[i].unknown == points_[i - 1].unknown + points_[i + 1].unknown;
    if (!midway) kept.push_back(points_[i]);
  }
  return kept;
}

}  // namespace evact
