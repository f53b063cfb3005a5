#pragma once

#include "evact/recognition/config.h"

namespace evact {

struct StreamOptions {
  /// Seconds between windows. By default a fifth of a window, and at least 0.2 s.
  std::optional<double> step;
  /// The logits of the windows that ended in the last so many seconds are averaged.
  double smoothing = Config::stream_smoothing;
  /// In place of the model's.
  std::optional<double> threshold;
};

}  // namespace evact
