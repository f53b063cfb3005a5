#pragma once

#include <array>
#include <map>

namespace evact {

/// How right the accepted videos are as the threshold rises. Tied scores move together.
class RiskCurve {
 public:
  enum Kind { right, wrong, unknown };

  void add(double score, Kind kind);

  /// The area under the share of known videos that are accepted and right, against the share of unknown ones
  /// that are accepted. It needs both.
  double oscr() const;
  /// The mean error among the accepted, over every number of them. An unknown video is an error.
  double aurc() const;
  /// Less that of the best order.
  double excess_aurc() const;

 private:
  using Counts = std::array<int, 3>;

  std::map<double, Counts> at_score_;
  Counts all_{};
};

}  // namespace evact
