#pragma once

#include "evact/training/train.h"

namespace evact {

/// All random choices follow from the seed and the step, so no generator's state is stored.
struct Checkpoint {
  Config config;
  std::vector<std::string> classes;
  /// Of the training videos and their order.
  std::string fingerprint;
  Precision precision = Precision::fp32;
  /// The steps that are done.
  int64_t steps = 0;
  Weights state;
  /// That the steps have taken.
  double processor_seconds = 0;
};

void save_checkpoint(const Checkpoint& checkpoint, const fs::path& folder);
std::optional<Checkpoint> load_checkpoint(const fs::path& folder);

}  // namespace evact
