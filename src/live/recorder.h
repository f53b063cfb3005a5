#pragma once

#include <optional>

#include "evact/core/time.h"
#include "evact/stream/event_files.h"
#include "evact/video/writer.h"

namespace evact {

/// Writes pictures as they come, by the clock. A full disk ends the recording, and not the run.
class Recorder {
 public:
  static constexpr int frame_rate = 25;

  /// The file is not touched before the first picture.
  Recorder(const fs::path& path, Existing existing);

  void write(const cv::Mat& rgb);
  /// Throws if the recording ended early.
  void finish();

 private:
  fs::path path_;
  std::optional<VideoWriter> writer_;
  Instant started_;
  std::string failure_;
};

}  // namespace evact
