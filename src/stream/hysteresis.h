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

  /// `usual` is the uncertainty of a typical known video, or 0 if that is not known.
  explicit Hysteresis(double threshold, double usual = 0);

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
  double gain_;
  int label_ = unknown;
  std::optional<double> since_;
  /// Of unknown, and then of each class.
  std::vector<Lead> leads_;
};

}  // namespace evact
