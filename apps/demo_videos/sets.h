#pragma once

#include <format>
#include <functional>

#include <opencv2/core.hpp>

#include "evact/core/files.h"
#include "evact/core/random.h"

namespace evact {

/// Figures that wave, jump, squat and kick in `train` and `test`, and some that bow in `unseen`.
void write_demo_set(const fs::path& folder);
/// Figures that walk, with their speeds in train.csv, test.csv, slower.csv and faster.csv.
void write_speed_set(const fs::path& folder);
/// Discs that rise, fall, grow and shrink. The background gives the class away in `train` and `biased`, but
/// not in `validation` and `unbiased`.
void write_bias_set(const fs::path& folder);

constexpr int frame_rate = 25;

cv::Scalar random_colour(Random& random, double low, double high);
/// `draw` gets a copy of the background for each frame.
void write_video(const fs::path& path, const cv::Mat& background, int frames,
                 const std::function<void(cv::Mat&, int)>& draw);

}  // namespace evact
