#include "pixels.h"

#include <algorithm>
#include <cstring>
#include <span>

#include <malloc.h>
#include <opencv2/imgproc.hpp>

#include "evact/core/dispatch.h"

namespace evact {
namespace {

/// An output pixel lies `weight` of the way from source pixel `first` to the next.
struct Tap {
  int first;
  float weight;
};

std::vector<Tap> taps(int source_length, int length, cv::Range wanted) {
  std::vector<Tap> result;
  for (int i = wanted.start; i < wanted.end; ++i) {
    const double place = std::clamp((i + 0.5) * source_length / length - 0.5, 0.0, source_length - 1.0);
    result.push_back({static_cast<int>(place), static_cast<float>(place - std::floor(place))});
  }
  return result;
}

EVACT_FOR_EACH_CPU void blend_rows(const uint8_t* upper, const uint8_t* lower, float weight, int count,
                                   float* __restrict blended) {
  for (int i = 0; i < count; ++i)
    blended[i] = static_cast<float>(upper[i]) + weight * static_cast<float>(lower[i] - upper[i]);
}

/// A pixel moves as four floats, the last of which the next pixel writes over. Both buffers allow for that.
EVACT_FOR_EACH_CPU void blend_columns(const float* row, std::span<const Tap> columns,
                                      float* __restrict scratch, uint8_t* __restrict output) {
  using Pixel = float __attribute__((vector_size(16)));
  for (size_t x = 0; x < columns.size(); ++x) {
    Pixel left;
    Pixel right;
    std::memcpy(&left, row + 3 * columns[x].first, sizeof left);
    std::memcpy(&right, row + 3 * columns[x].first + 3, sizeof right);
    const Pixel pixel = left + columns[x].weight * (right - left);
    std::memcpy(scratch + 3 * x, &pixel, sizeof pixel);
  }
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): no value is negative, and this form vectorises
  for (size_t i = 0; i < 3 * columns.size(); ++i) output[i] = static_cast<uint8_t>(scratch[i] + 0.5F);
}

cv::Mat resize_linear(const cv::Mat& image, cv::Size size, const cv::Rect& region) {
  const std::vector<Tap> rows = taps(image.rows, size.height, {region.y, region.br().y});
  const std::vector<Tap> columns = taps(image.cols, size.width, {region.x, region.br().x});
  const int left = columns.front().first;
  const int right = std::min(columns.back().first + 2, image.cols);
  std::vector<float> blended(3 * image.cols + 4);
  std::vector<float> scratch(3 * region.width + 1);
  cv::Mat result(region.size(), CV_8UC3);
  for (int y = 0; y < region.height; ++y) {
    const auto [upper, weight] = rows[y];
    blend_rows(image.ptr(upper, left), image.ptr(std::min(upper + 1, image.rows - 1), left), weight,
               3 * (right - left), &blended[3 * left]);
    blend_columns(blended.data(), columns, scratch.data(), result.ptr(y));
  }
  return result;
}

EVACT_FOR_EACH_CPU void map_row(const uint8_t* rgb, int width, const cv::Matx34f& map,
                                float* __restrict output) {
  for (int x = 0; x < width; ++x) {
    const cv::Vec3f in(rgb[3 * x], rgb[3 * x + 1], rgb[3 * x + 2]);
    for (int c = 0; c < 3; ++c)
      output[3 * x + c] = map(c, 0) * in[0] + map(c, 1) * in[1] + map(c, 2) * in[2] + map(c, 3);
  }
}

/// For a map that does not mix the colours. `factors` and `offsets` have an entry for each element.
EVACT_FOR_EACH_CPU void scale_row(const uint8_t* rgb, std::span<const float> factors, const float* offsets,
                                  float* __restrict output) {
  for (size_t i = 0; i < factors.size(); ++i)
    output[i] = factors[i] * static_cast<float>(rgb[i]) + offsets[i];
}

}  // namespace

void prepare_for_pixels() {
  cv::setNumThreads(0);  // videos run in parallel, not rows
  // glibc would hand each clip's frames back to the kernel, and faulting them in again takes a third of the
  // time.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
}

cv::Mat resize(const cv::Mat& image, cv::Size size, const cv::Rect& region, bool antialias) {
  const bool shrinks = size.width <= image.cols && size.height <= image.rows;
  if (!antialias || !shrinks) return resize_linear(image, size, region);
  cv::Mat whole;
  cv::resize(image, whole, size, 0, 0, cv::INTER_AREA);
  return whole(region);
}

void normalise(const cv::Mat& image, const Preprocessing& options, float* output, const ColourMap& jitter) {
  ColourMap map = jitter;
  for (int channel = 0; channel < 3; ++channel) {
    map(channel, 3) -= options.mean[channel];
    for (int column = 0; column < 4; ++column) map(channel, column) /= options.deviation[channel];
  }
  const cv::Matx34f rounded = map;
  if (jitter == ColourMap::eye()) {
    std::vector<float> factors(3 * image.cols);
    std::vector<float> offsets(3 * image.cols);
    for (int i = 0; i < 3 * image.cols; ++i) {
      factors[i] = rounded(i % 3, i % 3);
      offsets[i] = rounded(i % 3, 3);
    }
    for (int y = 0; y < image.rows; ++y)
      scale_row(image.ptr(y), factors, offsets.data(), output + 3 * y * image.cols);
    return;
  }
  for (int y = 0; y < image.rows; ++y)
    map_row(image.ptr(y), image.cols, rounded, output + 3 * y * image.cols);
}

}  // namespace evact
