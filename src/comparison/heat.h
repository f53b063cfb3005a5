#pragma once

#include "networks.h"
#include "result_files.h"

namespace evact {

/// One method's part in a heat.
struct Entry {
  /// With the heat's seed.
  Method method;
  /// For each trial that it lacks a result of: where that goes, and the digest of what it will come of.
  std::map<const Trial*, std::pair<ResultFile, std::string>> wanted;
};

/// What methods must have in common to share a backbone, and so its features.
std::string heat_of(const Method& method);

/// Runs methods of one heat, on trials with the same training videos. Every video goes through the backbone
/// once, and only its scores are kept.
void run_heat(const std::vector<Entry>& entries, const std::vector<const Trial*>& trials,
              const CompareRequest& request, Networks& networks);

}  // namespace evact
