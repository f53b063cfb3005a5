#pragma once

#include <opencv2/core.hpp>

#include "evact/data/loader.h"

namespace evact {

// Pictures for people to look at. All are 8-bit RGB.

/// `frames` pictures from across the video, side by side, each in the middle of a `cell`.
cv::Mat filmstrip(const ClipLoader& loader, const Video& video, int frames, cv::Size cell);

/// `origin` is the left end of the baseline. Text may be in any script, and ends in dots if the picture is
/// too narrow for it.
void draw_text(cv::Mat picture, const std::string& text, cv::Point origin, int size,
               const cv::Scalar& colour);

/// The bytes of an image file of the kind that `extension` names, such as ".png".
std::string encode_picture(const cv::Mat& picture, const std::string& extension);

}  // namespace evact
