#pragma once

#include <deque>
#include <optional>
#include <vector>

#include <opencv2/core.hpp>

#include "evact/core/files.h"
#include "guarded.h"

namespace evact {

/// Small upright RGB with square pixels and even sides.
struct Picture {
  /// On the source's timeline.
  double time = 0;
  cv::Mat pixels;
};

/// The latest pictures of a source. One thread adds them, and any may look.
class Reel {
 public:
  /// Until this, it wants no pictures.
  void keep(double seconds) { seconds_ = std::max(seconds_.value_or(0), seconds); }

  bool wants(double time) const;
  void add(double time, const cv::Mat& rgb, double pixel_aspect);

  /// Empty before the first.
  Picture latest() { return latest_.copy(); }
  /// At up to 15 a second, as far as they are still kept.
  std::vector<Picture> between(double start, double end);

 private:
  std::optional<double> seconds_;
  std::optional<double> added_;
  Guarded<Picture> latest_;
  Guarded<std::deque<Picture>> past_;
};

/// Writes pictures as a video, with their own times.
void write_clip(const fs::path& path, const std::vector<Picture>& pictures);

/// "PREFIX_20270102-083015.mp4", with the time in UTC, and a number after it if the name is taken.
fs::path name_clip(const fs::path& folder, const std::string& prefix);

}  // namespace evact
