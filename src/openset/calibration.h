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

  /// The sums over the videos of one bin.
  struct Bin {
    int videos = 0;
    double confidence = 0;
    double correct = 0;
  };
  const std::array<Bin, 15>& bins() const { return bins_; }

 private:
  std::array<Bin, 15> bins_{};
  int count_ = 0;
  bool defined_ = true;
};

}  // namespace evact
