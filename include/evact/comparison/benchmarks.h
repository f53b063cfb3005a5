#pragma once

#include "evact/comparison/compare.h"

namespace evact {

/// The user's copies of the public data sets: for each, the folders in or below which its official lists and
/// its class folders lie.
struct BenchmarkFolders {
  std::vector<fs::path> ucf101;
  std::vector<fs::path> hmdb51;
  std::vector<fs::path> mit;
};

/// Gives split 1 of "ucf101" and "hmdb51", and the validation videos of "mit".
DataSources benchmark_sources(const BenchmarkFolders& folders);

}  // namespace evact
