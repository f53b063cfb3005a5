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
  const double bin = std::ceil(*confidence * static_cast<double>(bins_.size()) - 1e-9) - 1;
  Bin& sums = bins_[static_cast<size_t>(std::max(0.0, bin))];
  sums = {sums.videos + 1, sums.confidence + *confidence, sums.correct + (correct ? 1 : 0)};
  ++count_;
}

std::optional<double> CalibrationError::value() const {
  if (!defined_ || count_ == 0) return {};
  double sum = 0;
  for (const Bin& bin : bins_) sum += std::abs(bin.correct - bin.confidence);
  return sum / count_;
}

}  // namespace evact
