#include <algorithm>
#include <cmath>

#include "evact/data/loader.h"

namespace evact {

std::vector<Video> cut_into_pieces(const Video& video, double duration, double shortest, int most) {
  const int count = static_cast<int>(std::min<double>(duration / shortest, most));
  if (count < 2) return {video};
  // To the millisecond, so that the pieces have names that people can read.
  const auto edge = [&](int i) {
    return std::round(1000 * (video.start.value_or(0) + duration * i / count)) / 1000;
  };
  std::vector<Video> pieces(count, video);
  for (int i = 0; i < count; ++i) {
    pieces[i].start = edge(i);
    pieces[i].end = edge(i + 1);
  }
  return pieces;
}

std::vector<Video> cut_negative(const Video& video, size_t count, const ClipLoader& loader) {
  constexpr double piece_seconds = 3;
  constexpr size_t pieces_in_all = 40;
  return cut_into_pieces(video, loader.duration(video), piece_seconds,
                         static_cast<int>(pieces_in_all / count));
}

}  // namespace evact
