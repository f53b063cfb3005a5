#include "selective.h"

namespace evact {

void RiskCurve::add(double score, Kind kind) {
  ++at_score_[score][kind];
  ++all_[kind];
}

double RiskCurve::oscr() const {
  double area = 0;
  double accepted_right = 0;
  for (const auto& [score, counts] : at_score_) {
    area += counts[unknown] * (accepted_right + counts[right] / 2.0);
    accepted_right += counts[right];
  }
  return area / all_[unknown] / (all_[right] + all_[wrong]);
}

double RiskCurve::aurc() const {
  double risks = 0;
  double errors = 0;
  double accepted = 0;
  for (const auto& [score, counts] : at_score_) {
    const int tied = counts[right] + counts[wrong] + counts[unknown];
    for (int i = 0; i < tied; ++i) {
      errors += static_cast<double>(tied - counts[right]) / tied;
      risks += errors / ++accepted;
    }
  }
  return risks / accepted;
}

double RiskCurve::excess_aurc() const {
  RiskCurve best;
  best.at_score_ = {{0, {all_[right], 0, 0}}, {1, {0, all_[wrong], all_[unknown]}}};
  return aurc() - best.aurc();
}

}  // namespace evact
