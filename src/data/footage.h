#pragma once

#include <map>
#include <mutex>

#include <opencv2/core/mat.hpp>

#include "evact/data/dataset.h"
#include "evact/data/pipeline.h"
#include "evact/video/reader.h"

namespace evact {

/// Indexes each file once, however many epochs and parts read it. Threads may share it.
class IndexCache {
 public:
  std::shared_ptr<const FrameIndex> get(const fs::path& path, Indexing method);

 private:
  struct Slot {
    std::mutex mutex;
    std::shared_ptr<const FrameIndex> index;
  };
  std::mutex mutex_;
  std::map<std::pair<std::string, Indexing>, Slot> slots_;
};

/// The frames that a Video stands for, numbered from 0 at the rate that the preprocessing asks for,
/// whether they come from a file or a folder.
class Footage {
 public:
  Footage(const Video& video, IndexCache& indexes, Indexing method, const Preprocessing& options);

  int frames() const;
  cv::Size size() const { return {index_->width, index_->height}; }
  double pixel_aspect() const { return index_->pixel_aspect; }

  /// Narrows the footage to its centred `seconds`. False if it is shorter than that, or has lost so many
  /// frames that the rest would not fill them: a network could tell such a clip by its looping.
  bool keep_centre(double seconds);

  /// Upright RGB, valid until the next call.
  cv::Mat frame(int number);

  /// Throws now what a later frame() could throw.
  void check();

 private:
  void open_folder(const Video& video, double rate);
  void keep(double start, double end);
  double usual_frame_time() const;
  int stored_number(int number) const;

  fs::path path_;
  double rate_;
  std::shared_ptr<const FrameIndex> index_;
  std::vector<fs::path> images_;
  std::unique_ptr<VideoReader> reader_;
  int first_ = 0;
  int last_ = 0;      // one past
  double start_ = 0;  // seconds
  double end_ = 0;
};

}  // namespace evact
