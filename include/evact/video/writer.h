#pragma once

#include <memory>

#include "evact/core/files.h"

namespace cv {
class Mat;
}

namespace evact {

/// Writes RGB frames as MPEG-4 video, in the container that the file's extension names.
class VideoWriter {
 public:
  VideoWriter(const fs::path& path, int width, int height, int frame_rate);
  ~VideoWriter();

  void write(const cv::Mat& rgb);
  /// The file is complete only after this.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace evact
