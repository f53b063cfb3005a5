#include "evact/data/sampler.h"

#include <algorithm>
#include <cmath>

namespace evact {
namespace {

constexpr int dense_window = 64;

/// The number of starts at which a clip fits; 0 or less in a short video.
int room(const Sampler& sampler, int frames) {
  return frames - sampler.clip_length * sampler.frame_interval + 1;
}

void add_dense_starts(const Sampler& sampler, int window_start, std::vector<int>& starts) {
  for (int i = 0; i < sampler.clips; ++i) starts.push_back(window_start + i * (dense_window / sampler.clips));
}

std::vector<int> random_uniform_starts(const Sampler& sampler, int frames, Random& random) {
  const int count = sampler.clips;
  const int fitting = room(sampler, frames);
  const int spacing = fitting / count;
  std::vector<int> starts(count);
  if (spacing > 0) {
    for (int i = 0; i < count; ++i) starts[i] = i * spacing + random.below(spacing);
  } else if (frames > count && fitting > 1) {
    for (int& start : starts) start = random.below(fitting);
    std::ranges::sort(starts);
  } else if (fitting >= 0) {
    const double step = static_cast<double>(fitting) / count;
    for (int i = 0; i < count; ++i) starts[i] = static_cast<int>(std::nearbyint(i * step));
  }
  return starts;
}

std::vector<Clip> clips_from(const std::vector<int>& starts, const Sampler& sampler, int frames) {
  std::vector<Clip> clips;
  for (const int start : starts) {
    Clip& clip = clips.emplace_back();
    for (int j = 0; j < sampler.clip_length; ++j)
      clip.push_back((start + j * sampler.frame_interval) % frames);
  }
  return clips;
}

std::vector<Clip> cover(Sampler sampler, int frames) {
  if (sampler.shortest_clip > 0) {
    const int fitting = (frames + sampler.frame_interval - 1) / sampler.frame_interval;
    sampler.clip_length = std::min(std::max(fitting, sampler.shortest_clip), sampler.clip_length);
  }
  const int span = sampler.clip_length * sampler.frame_interval;
  const int count = std::min(sampler.clips, (frames + span - 1) / span);
  std::vector<int> starts;
  for (int i = 0; i < count; ++i) {
    // Each clip lies in the middle of its share of the video.
    const auto start = static_cast<int>((i + 0.5) * frames / count - (span - 1) / 2.0);
    starts.push_back(std::clamp(start, 0, std::max(0, frames - span)));
  }
  return clips_from(starts, sampler, frames);
}

}  // namespace

std::vector<Clip> sample_for_training(const Sampler& sampler, int frames, Random& random) {
  std::vector<int> starts;
  if (sampler.kind == Sampling::dense) {
    // As in the reference, the last start that fits is never drawn.
    add_dense_starts(sampler, random.below(std::max(1, frames - dense_window)), starts);
  } else {
    starts = random_uniform_starts(sampler, frames, random);
  }
  return clips_from(starts, sampler, frames);
}

std::vector<Clip> sample_for_test(const Sampler& sampler, int frames) {
  if (sampler.kind == Sampling::cover) return cover(sampler, frames);
  std::vector<int> starts;
  if (sampler.kind == Sampling::dense) {
    const int last = std::max(0, frames - dense_window);
    const double step = static_cast<double>(last) / std::max(1, sampler.windows - 1);
    for (int j = 0; j < sampler.windows; ++j) {
      add_dense_starts(sampler, j > 0 && j + 1 == sampler.windows ? last : static_cast<int>(j * step),
                       starts);
    }
  } else {
    const double step = static_cast<double>(std::max(0, room(sampler, frames))) / sampler.clips;
    for (int i = 0; i < sampler.clips; ++i) starts.push_back(static_cast<int>(i * step + step / 2));
  }
  return clips_from(starts, sampler, frames);
}

std::vector<int> reordering(int count, Random random) {
  std::vector<int> order = random.permutation(count);
  while (count > 1 && std::ranges::is_sorted(order)) order = random.permutation(count);
  return order;
}

}  // namespace evact
