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
  VideoWriter(const fs::path& path, int width, int height, int frame_rate);
  ~VideoWriter();

  void write(const cv::Mat& rgb);
  /// Until this, a file of that name stays as it was.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace evact
