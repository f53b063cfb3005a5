#pragma once

#include <memory>

#include "evact/core/files.h"

namespace cv {
class Mat;
}

namespace evact {

/// Writes RGB frames of even sides as H.264, in the container that the file's extension names.
class VideoWriter {
 public:
  enum Mode {
    /// Until finish(), a file of that name stays as it was.
    whole,
    /// The file is there at once, and after a kill it plays up to its last second.
    growing,
  };

  VideoWriter(const fs::path& path, int width, int height, int frame_rate, Mode mode = whole);
  ~VideoWriter();

  void write(const cv::Mat& rgb);
  /// Leaves the last frame on show until that time. A frame that is not a whole step later is left out.
  void write_at(double seconds, const cv::Mat& rgb);
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace evact
