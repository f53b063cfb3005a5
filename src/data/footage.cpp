#include "footage.h"

#include <algorithm>

#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgcodecs.hpp>

#include "evact/core/console.h"
#include "folders.h"

namespace evact {
namespace {

// Containers round timestamps to as little as a millisecond.
constexpr double time_tolerance = 0.002;
constexpr double max_aspect = 32;

cv::Mat read_image(const fs::path& path) {
  cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
  try {
    cv::Mat image = cv::imread(path, cv::IMREAD_COLOR_RGB);
    if (!image.empty()) return image;
  } catch (const cv::Exception& error) {
    throw UnreadableVideo(path, error.err);
  }
  throw UnreadableVideo(path, "not an image, or damaged");
}

}  // namespace

std::shared_ptr<const FrameIndex> IndexCache::get(const fs::path& path, Indexing method) {
  std::unique_lock all(mutex_);
  Slot& slot = slots_[{path, method}];
  all.unlock();
  const std::scoped_lock one(slot.mutex);
  if (slot.index) return slot.index;
  slot.index = std::make_shared<const FrameIndex>(index_video(path, method));
  // Headers often overstate a little, but not by this much.
  if (method == Indexing::fast && slot.index->duration < 0.7 * slot.index->declared_duration - 0.2) {
    warn(std::format("{}: only {:.1f} of its {:.1f} s can be read, and those are used; it seems cut short",
                     path.string(), slot.index->duration, slot.index->declared_duration));
  }
  return slot.index;
}

Footage::Footage(const Video& video, IndexCache& indexes, Indexing method, const Preprocessing& options)
    : path_(video.path), rate_(options.frame_rate) {
  if (std::error_code absent; fs::is_directory(path_, absent)) {
    open_folder(video, options.frame_folder_rate);
  } else {
    index_ = indexes.get(path_, method);
  }
  const double aspect = index_->width * index_->pixel_aspect / index_->height;
  if (std::max(aspect, 1 / aspect) > max_aspect) {
    throw UnreadableVideo(path_,
                          std::format("its frames are more than {} times as long as wide", max_aspect));
  }
  const double start = video.start.value_or(0);
  if (start > 0 && start >= index_->duration) {
    throw UnreadableVideo(
        path_, std::format("it ends at {:.2f} s, before the start at {} s", index_->duration, start));
  }
  if (video.end > 1.1 * index_->duration + 1) {
    throw UnreadableVideo(path_, std::format("it ends at {:.2f} s, long before the end at {} s",
                                             index_->duration, video.end.value_or(0)));
  }
  last_ = index_->frames();
  end_ = index_->duration;
  if (video.start || video.end) keep(start, std::min(video.end.value_or(end_), end_));
}

void Footage::open_folder(const Video& video, double rate) {
  try {
    images_ = list_frames(path_);
  } catch (const Error&) {
    throw UnreadableVideo(path_, "the folder cannot be listed");
  }
  const int64_t needed = int64_t{video.frame_offset} + std::max(1, video.frame_count);
  if (std::ssize(images_) < needed) {
    throw UnreadableVideo(path_, std::format("it has {} frames where {} are needed", images_.size(), needed));
  }
  if (video.frame_count > 0) images_.resize(needed);
  images_.erase(images_.begin(), images_.begin() + video.frame_offset);

  const cv::Mat first = read_image(images_.front());
  FrameIndex index{
      .width = first.cols, .height = first.rows, .duration = static_cast<double>(images_.size()) / rate};
  for (int number = 0; number < std::ssize(images_); ++number) {
    index.stamps.push_back(number);
    index.times.push_back(number / rate);
  }
  index_ = std::make_shared<const FrameIndex>(std::move(index));
}

void Footage::keep(double start, double end) {
  const auto first_from = [&](double time) {
    return static_cast<int>(std::ranges::lower_bound(index_->times, time - time_tolerance) -
                            index_->times.begin());
  };
  last_ = std::max(1, first_from(end));
  // A part in which no frame starts shows the one before it.
  first_ = std::min(first_from(start), last_ - 1);
  start_ = start;
  end_ = end;
}

double Footage::usual_frame_time() const {
  std::vector<double> gaps;
  for (int frame = first_ + 1; frame < last_; ++frame)
    gaps.push_back(index_->times[frame] - index_->times[frame - 1]);
  if (gaps.empty()) return end_ - start_;
  const auto middle = gaps.begin() + std::ssize(gaps) / 2;
  std::ranges::nth_element(gaps, middle);
  return *middle;
}

bool Footage::keep_centre(double seconds) {
  const double spare = end_ - start_ - seconds;
  if (spare < -time_tolerance || (last_ - first_ + 0.5) * usual_frame_time() < seconds) return false;
  keep(start_ + spare / 2, end_ - spare / 2);
  return true;
}

int Footage::frames() const {
  if (rate_ == 0) return last_ - first_;
  return static_cast<int>(std::clamp(std::round((end_ - start_) * rate_), 1.0, 1e9));
}

/// The frame that is on show at that point of the resampled footage.
int Footage::stored_number(int number) const {
  if (rate_ == 0) return first_ + number;
  const auto after = std::ranges::upper_bound(index_->times, start_ + number / rate_ + time_tolerance);
  return std::clamp(static_cast<int>(after - index_->times.begin()) - 1, first_, last_ - 1);
}

void Footage::check() {
  // A file that gives one frame copes with later damage by losing frames. Images have no such way out.
  frame(0);
  for (int number = first_ + 1; number < last_ && !images_.empty(); ++number) read_image(images_[number]);
}

cv::Mat Footage::frame(int number) {
  if (!images_.empty()) return read_image(images_[stored_number(number)]);
  if (!reader_) reader_ = std::make_unique<VideoReader>(path_, *index_);
  return reader_->frame(stored_number(number));
}

}  // namespace evact
