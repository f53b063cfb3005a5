#include "reel.h"

#include <chrono>
#include <format>

#include <opencv2/imgproc.hpp>

#include "evact/video/writer.h"

namespace evact {
namespace {

constexpr int longest_side = 640;
// A little less than the time between frames at 30 and at 15 fps.
constexpr double shown_spacing = 0.028;
constexpr double kept_spacing = 0.06;
// Fine enough to keep the times of any usual frame rate.
constexpr int clip_ticks_a_second = 60;

cv::Mat shrink(const cv::Mat& rgb, double pixel_aspect) {
  // OpenCV averages far faster over a whole number of pixels.
  const int factor = std::min({(std::max(rgb.cols, rgb.rows) - 1) / longest_side + 1, rgb.cols, rgb.rows});
  const cv::Size whole(rgb.cols / factor, rgb.rows / factor);
  cv::Mat small;
  cv::resize(rgb({{}, whole * factor}), small, whole, 0, 0, cv::INTER_AREA);
  const auto even = [](double side) { return 2 * std::max(1, cvRound(side / 2)); };
  cv::resize(
      small, small,
      {even(small.cols * std::min(pixel_aspect, 1.0)), even(small.rows / std::max(pixel_aspect, 1.0))});
  return small;
}

}  // namespace

bool Reel::wants(double time) const { return seconds_ && (!added_ || time - *added_ >= shown_spacing); }

void Reel::add(double time, const cv::Mat& rgb, double pixel_aspect) {
  added_ = time;
  const Picture picture{time, shrink(rgb, pixel_aspect)};
  *latest_.lock() = picture;
  const auto past = past_.lock();
  if (past->empty() || time - past->back().time >= kept_spacing) past->push_back(picture);
  while (!past->empty() && time - past->front().time > seconds_) past->pop_front();
}

std::vector<Picture> Reel::between(double start, double end) {
  std::vector<Picture> pictures;
  const auto past = past_.lock();
  std::ranges::copy_if(*past, std::back_inserter(pictures),
                       [&](const Picture& picture) { return picture.time >= start && picture.time < end; });
  return pictures;
}

void write_clip(const fs::path& path, const std::vector<Picture>& pictures) {
  const cv::Size size = pictures.front().pixels.size();
  VideoWriter writer(path, size.width, size.height, clip_ticks_a_second);
  cv::Mat fitted;
  for (const auto& [time, pixels] : pictures) {
    cv::resize(pixels, fitted, size);
    writer.write_at(time - pictures.front().time, fitted);
  }
  writer.finish();
}

fs::path name_clip(const fs::path& folder, const std::string& prefix) {
  const auto time = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  const std::string stem = std::format("{}_{:%Y%m%d-%H%M%S}", prefix, time);
  fs::path path = folder / (stem + ".mp4");
  for (int number = 2; fs::exists(path); ++number) path = folder / std::format("{}_{}.mp4", stem, number);
  return path;
}

}  // namespace evact
