#include "recorder.h"

#include <opencv2/core/mat.hpp>

#include "evact/core/console.h"
#include "evact/core/error.h"

namespace evact {

Recorder::Recorder(const fs::path& path, Existing existing) : path_(path) {
  for (int number = 2; existing == Existing::resume && fs::exists(path_); ++number)
    path_.replace_filename(std::format("{}_{}{}", path.stem().string(), number, path.extension().string()));
  check_replaceable(path_, existing == Existing::overwrite);
  // A bad name or folder shows now. This writer never finishes, so it leaves nothing behind.
  const VideoWriter trial(path_, 16, 16, frame_rate);
}

void Recorder::write(const cv::Mat& rgb) {
  if (!failure_.empty()) return;
  try {
    if (!writer_) {
      writer_.emplace(path_, rgb.cols, rgb.rows, frame_rate, VideoWriter::growing);
      started_ = now();
    }
    writer_->write_at(seconds_between(started_, now()), rgb);
  } catch (const Error& error) {
    failure_ = error.what();
    warn(failure_ + "; the recording ends here");
    writer_.reset();
  }
}

void Recorder::finish() {
  if (!failure_.empty()) throw Error("{}", failure_);
  if (writer_) writer_->finish();
}

}  // namespace evact
