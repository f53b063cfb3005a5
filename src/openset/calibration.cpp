#include "calibration.h"

#include <algorithm>
#include <cmath>

namespace evact {

void CalibrationError::add(std::optional<double> confidence, bool correct) {
  if (!confidence || *confidence < 0 || *confidence > 1) {
    defined_ = false;
    return;
  }
  // The margin keeps a value such as 1 - 0.4, which rounds to just over 9/15, in the bin that ends there.
  const double bin = std::ceil(*confidence * static_cast<double>(gaps_.size()) - 1e-9) - 1;
  gaps_[static_cast<size_t>(std::max(0.0, bin))] += (correct ? 1 : 0) - *confidence;
  ++count_;
}

std::optional<double> CalibrationError::value() const {
  if (!defined_ || count_ == 0) return {};
  double sum = 0;
  for (const double gap : gaps_) sum += std::abs(gap);
  return sum / count_;
}

}  // namespace evact
