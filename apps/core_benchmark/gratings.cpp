#include "gratings.h"

#include <array>
#include <cmath>
#include <numbers>

namespace evact {
namespace {

constexpr int frames = 32;
constexpr int side = 224;
constexpr double turn = 2 * std::numbers::pi;

void draw_grating(int label, Random& random, float* pixel) {
  const bool upright = label % 2 == 0;
  const double speed = (label / 2 % 2 == 0 ? 1 : -1) * (label / 4 == 0 ? 1 : 3);  // pixels a frame
  const double spacing = random.uniform(24, 40);
  const double phase = random.uniform(0, turn);
  const std::array colour{random.uniform(0.5, 1.5), random.uniform(0.5, 1.5), random.uniform(0.5, 1.5)};
  for (int t = 0; t < frames; ++t) {
    std::array<double, side> wave{};
    for (int i = 0; i < side; ++i) wave[i] = std::sin(phase + turn * (i - speed * t) / spacing);
    for (int y = 0; y < side; ++y) {
      for (int x = 0; x < side; ++x) {
        const double noise = random.uniform(-0.5, 0.5);
        for (const double gain : colour) *pixel++ = static_cast<float>(gain * wave[upright ? x : y] + noise);
      }
    }
  }
}

}  // namespace

Batch drifting_gratings(int count, uint64_t seed) {
  Batch batch{Tensor({count, frames, side, side, 3})};
  for (int i = 0; i < count; ++i) {
    Random random(seed, "grating", i);
    draw_grating(i % grating_classes, random, batch.clips.row(i).data());
    batch.labels.push_back(i % grating_classes);
  }
  return batch;
}

}  // namespace evact
