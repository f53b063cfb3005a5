#pragma once

#include <cmath>

namespace evact {

/// Where a rising function crosses zero between two positive ends, or the nearer end.
double root_of_rising(const auto& function, double low, double high) {
  for (int halving = 0; halving < 40; ++halving) {
    const double middle = std::sqrt(low * high);
    (function(middle) < 0 ? low : high) = middle;
  }
  return high;
}

}  // namespace evact
