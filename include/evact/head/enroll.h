#pragma once

#include "evact/data/loader.h"
#include "evact/head/refit.h"

namespace evact {

struct EnrollResult {
  HeldOutReport held_out;
  std::vector<Unreadable> unreadable;
};

/// Adds the classes of `data` to the model, or more examples to those that it has, and refits its head and
/// thresholds. Either data set may be empty.
EnrollResult enroll(Model& model, Dataset data, Dataset negatives, const Compute& compute);

}  // namespace evact
