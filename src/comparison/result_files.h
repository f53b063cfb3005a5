#pragma once

#include "evact/data/dataset.h"
#include "evact/openset/scores.h"
#include "evact/recognition/config.h"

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

// What tells whether a result is still that of its inputs, wherever their folder is.

/// Of a file's size and middle, or of a folder's frames.
std::string digest_of(const fs::path& path);
/// Of the videos, with their names, labels and groups.
std::string digest_of(const Dataset& dataset);
/// Of the starting weights, if they are a local file.
std::string digest_of_start(const Config& config);

}  // namespace evact
