#include "transforms.h"

#include <algorithm>
#include <cmath>

namespace evact {
namespace {

cv::Rect centred(cv::Size frame, int side) {
  return {(frame.width - side) / 2, (frame.height - side) / 2, side, side};
}

cv::Rect multi_scale_crop(cv::Size frame, const Augmentation& options, Random& random) {
  const auto side = [&](int scale, int limit) {
    const int length = static_cast<int>(std::min(frame.width, frame.height) * options.scales[scale]);
    return std::clamp(std::abs(length - options.size) <= 2 ? options.size : length, 1, limit);
  };
  std::vector<cv::Size> sizes;
  for (int i = 0; i < std::ssize(options.scales); ++i) {
    for (int j = 0; j < std::ssize(options.scales); ++j) {
      if (std::abs(i - j) <= options.scale_gap)
        sizes.emplace_back(side(j, frame.width), side(i, frame.height));
    }
  }
  // In quarters of the room that is left.
  constexpr std::array<std::array<int, 2>, 13> positions{{{0, 0},
                                                          {4, 0},
                                                          {0, 4},
                                                          {4, 4},
                                                          {2, 2},
                                                          {0, 2},
                                                          {4, 2},
                                                          {2, 4},
                                                          {2, 0},
                                                          {1, 1},
                                                          {3, 1},
                                                          {1, 3},
                                                          {3, 3}}};
  const cv::Size size = sizes[random.below(static_cast<int>(sizes.size()))];
  const auto [x, y] = positions[random.below(options.more_positions ? 13 : 5)];
  return {{x * ((frame.width - size.width) / 4), y * ((frame.height - size.height) / 4)}, size};
}

cv::Rect random_resized_crop(cv::Size frame, double min_area, Random& random) {
  for (int attempt = 0; attempt < 10; ++attempt) {
    const double area = frame.area() * random.uniform(min_area, 1);
    const double ratio = std::exp(random.uniform(std::log(3.0 / 4), std::log(4.0 / 3)));
    const cv::Size size(cvRound(std::sqrt(area * ratio)), cvRound(std::sqrt(area / ratio)));
    if (size.empty() || size.width > frame.width || size.height > frame.height) continue;
    return {
        cv::Point{random.below(frame.width - size.width + 1), random.below(frame.height - size.height + 1)},
        size};
  }
  return centred(frame, std::min(frame.width, frame.height));
}

}  // namespace

cv::Size resized_size(cv::Size frame, double pixel_aspect, int short_side) {
  const double width = frame.width * pixel_aspect;
  const double scale = short_side > 0 ? short_side / std::min<double>(width, frame.height) : 1;
  return {static_cast<int>(std::lround(width * scale)), static_cast<int>(std::lround(frame.height * scale))};
}

cv::Size equal_area_size(cv::Size frame, double pixel_aspect, int side, int multiple) {
  const double stretch = std::sqrt(frame.width * pixel_aspect / frame.height);
  const auto rounded = [&](double length) { return std::max(1, cvRound(length / multiple)) * multiple; };
  return {rounded(side * stretch), rounded(side / stretch)};
}

std::vector<cv::Rect> test_crops(cv::Size frame, Crops crops, int side) {
  if (crops == Crops::whole) return {{{}, frame}};
  const cv::Rect centre = centred(frame, side);
  if (crops == Crops::centre) return {centre};
  const cv::Point step = frame.width >= frame.height ? cv::Point(centre.x, 0) : cv::Point(0, centre.y);
  return {centre - step, centre + step, centre};
}

cv::Rect random_crop(cv::Size frame, const Augmentation& options, Random& random) {
  return options.crop == RandomCrop::multi_scale ? multi_scale_crop(frame, options, random)
                                                 : random_resized_crop(frame, options.min_area, random);
}

}  // namespace evact
