#pragma once

#include <opencv2/core.hpp>

#include "evact/data/pipeline.h"

namespace evact {

// The two steps that touch every pixel of every clip. Images are 8-bit RGB.

/// Sets up OpenCV and the allocator for them, in the whole process.
void prepare_for_pixels();

/// An affine map of RGB: three rows of (r, g, b, offset).
using ColourMap = cv::Matx34d;

/// The `region` of `image` resized to `size`. Without antialiasing it is OpenCV's linear mode to within one
/// level, but the pixels outside the region are never computed.
cv::Mat resize(const cv::Mat& image, cv::Size size, const cv::Rect& region, bool antialias);

/// Writes H,W,C floats: `jitter`, then the mean subtracted and the deviation divided out.
void normalise(const cv::Mat& image, const Preprocessing& options, float* output,
               const ColourMap& jitter = ColourMap::eye());

}  // namespace evact
