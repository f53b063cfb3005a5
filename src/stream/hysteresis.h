#pragma once

#include <optional>
#include <vector>

#include "evact/openset/evidence.h"

namespace evact {

/// Holds a label until a rival has gathered enough of a lead over it (Page's CUSUM test). So a clear change
/// is followed at once, and a doubtful one must last. Unknown is a label like the others.
class Hysteresis {
 public:
  static constexpr int unknown = -1;

  /// `usual` is the uncertainty of a typical known video. Scores that are never negative are compared by
  /// their ratios, and others by their differences.
  explicit Hysteresis(double threshold, std::optional<double> usual = {}, bool is_positive = true);

  /// How far `uncertainty` is below the threshold, in what counts as nats of evidence.
  double margin(double uncertainty) const;

  /// `opinion` is about the footage around `time`, and stands for `seconds` of it.
  void update(const Opinion& opinion, double time, double seconds);

  int label() const { return label_; }
  /// When the label took the lead that it won with; nothing for the first.
  std::optional<double> since() const { return since_; }

 private:
  struct Lead {
    double amount = 0;
    double since = 0;
  };

  double threshold_;
  bool is_positive_;
  double gain_ = 1;
  int label_ = unknown;
  std::optional<double> since_;
  /// Of unknown, and then of each class.
  std::vector<Lead> leads_;
};

}  // namespace evact
