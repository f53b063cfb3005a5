#pragma once

#include <opencv2/core.hpp>

#include "evact/data/pipeline.h"

namespace evact {

/// An affine map of RGB: three rows of (r, g, b, offset).
using ColourMap = cv::Matx34d;

/// The size of a frame after aspect correction and the first resize; `short_side` 0 leaves that out.
cv::Size resized_size(cv::Size frame, double pixel_aspect, int short_side);

/// A copy of `image` at `size`.
cv::Mat resize(const cv::Mat& image, cv::Size size, bool antialias);

std::vector<cv::Rect> test_crops(cv::Size frame, Crops crops, int side);
cv::Rect random_crop(cv::Size frame, const Augmentation& options, Random& random);

/// One map for each frame of a clip, on the scale of 0 to 255.
std::vector<ColourMap> draw_colour_jitter(ColourJitter kind, int frames, Random& random);

/// Writes H,W,C floats: `jitter`, then the mean subtracted and the deviation divided out.
void normalise(const cv::Mat& image, const Preprocessing& options, float* output,
               const ColourMap& jitter = ColourMap::eye());

}  // namespace evact
