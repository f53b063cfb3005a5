#pragma once

#include <vector>

#include "evact/core/random.h"

namespace evact {

/// `uniform` spreads clips over the whole video; `dense` keeps them within a window of 64 frames.
/// `cover` spreads them too, but takes no more than it needs to cover the video.
enum class Sampling { uniform, dense, cover };

struct Sampler {
  Sampling kind = Sampling::uniform;
  int clip_length = 32;
  int frame_interval = 2;
  int clips = 1;
  /// The windows of a dense test, each of which holds `clips` clips.
  int windows = 10;
  /// See Preprocessing.
  int shortest_clip = 0;
};

/// Frame numbers. They wrap around, so a video may be shorter than a clip.
using Clip = std::vector<int>;

std::vector<Clip> sample_for_training(const Sampler& sampler, int frames, Random& random);
std::vector<Clip> sample_for_test(const Sampler& sampler, int frames);

/// An order of `count` frames other than their own, if there is one.
std::vector<int> reordering(int count, Random random);

}  // namespace evact
