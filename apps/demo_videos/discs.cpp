// Discs whose class no single frame shows, before backgrounds that may.

#include <cmath>

#include <opencv2/imgproc.hpp>

#include "sets.h"

namespace evact {
namespace {

constexpr int side = 64;
constexpr int frames = 16;
constexpr int subpixel_bits = 4;

/// What it adds to a disc's height and size in each frame, as shares of their ranges.
struct Motion {
  const char* name;
  double down;
  double outward;
};
constexpr std::array motions{Motion{"rise", -0.04, 0}, Motion{"fall", 0.04, 0}, Motion{"grow", 0, 0.04},
                             Motion{"shrink", 0, -0.04}};
const std::array<cv::Scalar, motions.size()> tints{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0.5, 0.5, 0}}};

void write_discs(const fs::path& path, const Motion& motion, const cv::Scalar& tint, Random& random) {
  struct Disc {
    double across, height, size;
    cv::Scalar colour;
  };
  std::vector<Disc> discs(3);
  for (Disc& disc : discs)
    disc = {random.uniform(0.15, 0.85), random.uniform(), random.uniform(), random_colour(random, 170, 255)};
  const cv::Mat background(side, side, CV_8UC3, random_colour(random, 30, 45) + 60 * tint);
  write_video(path, background, frames, [&](cv::Mat& image, int frame) {
    const auto fine = [](double share) { return cvRound(share * side * (1 << subpixel_bits)); };
    // Both wrap around, so every frame of every class is as likely as any other.
    const auto wrapped = [&](double start, double step) { return std::fmod(start + 1 + frame * step, 1); };
    for (const auto& [across, height, size, colour] : discs) {
      cv::circle(image, {fine(across), fine(wrapped(height, motion.down))},
                 fine(0.04 + 0.16 * wrapped(size, motion.outward)), colour, cv::FILLED, cv::LINE_AA,
                 subpixel_bits);
    }
  });
}

}  // namespace

void write_bias_set(const fs::path& folder) {
  for (const auto& [part, count, is_biased] : {std::tuple("train", 60, true),
                                               {"biased", 24, true},
                                               {"validation", 48, false},
                                               {"unbiased", 48, false}}) {
    for (size_t label = 0; label < motions.size(); ++label) {
      const Motion& motion = motions[label];
      for (int i = 0; i < count; ++i) {
        Random random(0, std::string(part) + motion.name, i);
        // As in real footage, one video in twenty is out of its usual place.
        const size_t place = is_biased ? label + (i % 20 == 19 ? 1 + i / 20 % 3 : 0) : i;
        write_discs(folder / part / motion.name / std::format("{}_{:02}.mp4", motion.name, i), motion,
                    tints[place % tints.size()], random);
      }
    }
  }
}

}  // namespace evact
