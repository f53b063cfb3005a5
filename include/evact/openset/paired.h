#pragma once

#include "evact/openset/intervals.h"

namespace evact {

/// A metric's value in each of many bootstrap draws of whole groups. How often a draw counts a group follows
/// from the group's name alone (a Poisson bootstrap), so the draws of different methods, seeds and protocols
/// pair up, and can be averaged and subtracted.
struct Draws {
  /// NaN where a draw lacks the videos for the metric. Empty stands for zeros.
  std::vector<double> values;

  void add(const Draws& other, double factor);
  /// The 95% percentile interval; nothing if too few draws have a value.
  std::optional<Interval> interval() const;
};

/// Those of "auroc" and of "closed_set_accuracy".
std::map<std::string, Draws> draw_metrics(const std::vector<Score>& scores);

/// Spearman's, with ties at their mean rank. It is 1 if both lists are constant, and 0 if only one is.
double rank_correlation(const std::vector<double>& a, const std::vector<double>& b);

}  // namespace evact
