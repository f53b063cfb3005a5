#include <cmath>
#include <numbers>

#include "transforms.h"

namespace evact {
namespace {

// Every step is affine and nothing is clipped, so a frame's steps multiply into one matrix.
using Step = cv::Matx44d;

Step affine(const cv::Matx33d& linear, const cv::Vec3d& offset = {}) {
  Step step = Step::eye();
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) step(row, column) = linear(row, column);
    step(row, 3) = offset[row];
  }
  return step;
}

Step saturation(double factor) {
  const cv::Matx33d grey = cv::Matx31d::ones() * cv::Matx13d(0.299, 0.587, 0.114);
  return affine(factor * cv::Matx33d::eye() + (1 - factor) * grey);
}

Step hue(double angle) {
  const cv::Matx33d to_yiq(0.299, 0.587, 0.114, 0.596, -0.274, -0.321, 0.211, -0.523, 0.311);
  const cv::Matx33d to_rgb(1, 0.956, 0.621, 1, -0.272, -0.647, 1, -1.107, 1.705);
  const cv::Matx33d turn(1, 0, 0, 0, std::cos(angle), -std::sin(angle), 0, std::sin(angle), std::cos(angle));
  return affine(to_rgb * turn * to_yiq);
}

/// Noise along the principal components of ImageNet's colours.
Step lighting(Random& random) {
  const cv::Matx33d axes(-0.5675, 0.7192, 0.4009, -0.5808, -0.0045, -0.8140, -0.5836, -0.6948, 0.4203);
  cv::Vec3d amounts(55.46, 4.794, 1.148);
  for (double& amount : amounts.val) amount *= 0.1 * random.normal();
  return affine(cv::Matx33d::eye(), axes * amounts);
}

}  // namespace

std::vector<ColourMap> draw_colour_jitter(ColourJitter kind, int frames, Random& random) {
  std::vector<ColourMap> maps(frames, ColourMap::eye());
  if (kind == ColourJitter::none) return maps;
  const bool steady = kind == ColourJitter::steady;
  std::array steps{affine(cv::Matx33d::eye(), cv::Vec3d::all(random.uniform(-32, 32))),
                   affine(random.uniform(0.6, 1.4) * cv::Matx33d::eye()),
                   saturation(random.uniform(0.6, 1.4)),
                   hue(std::numbers::pi * random.uniform(-18, 18) / (steady ? 180 : 1))};
  if (random.chance(0.5)) steps = {steps[0], steps[2], steps[3], steps[1]};  // contrast last
  const Step last = lighting(random);

  const uint64_t coins = random.bits();
  for (int frame = 0; frame < frames; ++frame) {
    Random coin(coins, "jitter", steady ? 0 : frame);
    Step map = Step::eye();
    for (const Step& step : steps) map = coin.chance(0.5) ? step * map : map;
    maps[frame] = (last * map).get_minor<3, 4>(0, 0);
  }
  return maps;
}

}  // namespace evact
