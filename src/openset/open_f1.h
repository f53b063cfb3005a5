#pragma once

#include <vector>

namespace evact {

/// Classes are numbered from 0; a rejected video is predicted as the class after the last.
struct OpenSetDecisions {
  int classes = 0;
  /// (label, prediction) of each known video.
  std::vector<std::pair<int, int>> known;
  /// The predictions for the videos of each unknown class.
  std::vector<std::vector<int>> unknown;
};

struct OpennessPoint {
  double openness = 0;
  double macro_f1 = 0;
  double deviation = 0;
};

struct OpenMacroF1 {
  /// Averaged over the curve, with openness as the weight.
  double mean = 0;
  double deviation = 0;
  /// With 0, 1, 2, ... unknown classes, each drawn ten times.
  std::vector<OpennessPoint> curve;
};

OpenMacroF1 open_macro_f1(const OpenSetDecisions& decisions);

}  // namespace evact
