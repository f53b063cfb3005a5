#pragma once

#include <opencv2/core.hpp>

#include "evact/data/pipeline.h"

namespace evact {

/// Blurs an RGB frame, adds noise and compresses it, in the order of a camera. `frame` stays as it is.
cv::Mat distort(cv::Mat frame, const Distortion& distortion, Random& random);

}  // namespace evact
