#pragma once

#include "evact/data/dataset.h"
#include "evact/openset/scores.h"

namespace evact {

struct Cost {
  /// Of all processors together: for the network, the head and the score, but not for encoding videos.
  double train_seconds = 0;
  /// For one video, after the backbone.
  double decide_ms = 0;
  double megabytes = 0;
  double backbones = 1;
};

/// Of one method, under one protocol and seed.
struct Result {
  std::vector<Score> scores;
  double threshold = 0;
  Cost cost;
  /// Unreadable, or shorter than the window.
  int left_out = 0;
};

/// A result on disk: its scores, and beside them the rest.
class ResultFile {
 public:
  ResultFile(const fs::path& folder, const std::string& protocol, const std::string& method, int64_t seed);

  /// Whether it is whole, and came of what `digest` stands for.
  bool holds(const std::string& digest) const;
  void write(const Result& result, const std::string& digest) const;
  Result read() const;

 private:
  fs::path scores_;
  fs::path facts_;
};

inline const fs::path scores_folder = "scores";

/// A name that stays within its folder.
std::string file_name_for(const std::string& name);

/// Of the videos' names, sizes, labels and groups, wherever their folder is.
std::string digest_of(const Dataset& dataset);

}  // namespace evact
