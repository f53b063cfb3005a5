#pragma once

#include <array>
#include <optional>

namespace evact {

/// The expected calibration error over 15 bins (m/15, (m+1)/15], with confidence 0 in the first.
class CalibrationError {
 public:
  void add(std::optional<double> confidence, bool correct);
  /// Nothing if some confidence was absent or not from 0 to 1.
  std::optional<double> value() const;

 private:
  std::array<double, 15> gaps_{};  // the sum of correctness minus confidence
  int count_ = 0;
  bool defined_ = true;
};

}  // namespace evact
