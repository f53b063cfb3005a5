#include "evact/video/reader.h"

#include <algorithm>
#include <set>

#include "converter.h"
#include "decoder.h"

namespace evact {

struct VideoReader::State {
  fs::path path;
  const FrameIndex& index;
  /// The stamps that must be decoded; empty for all.
  std::set<int64_t> wanted;
  int threads = 1;
  Decoder decoder = open();
  Converter converter{decoder.stream()};
  const AVFrame* frame = nullptr;
  int position = -1;  // the number of `frame`
  bool seeking_works = true;

  bool is_wanted(int64_t stamp) const { return wanted.empty() || wanted.contains(stamp); }

  Decoder open() const {
    Decoder opened(path, threads);
    opened.skip_unless([this](int64_t stamp) { return is_wanted(stamp); });
    return opened;
  }

  /// Gets to a place from which decoding forward reaches `target`.
  void approach(int target) {
    const auto after = std::ranges::upper_bound(index.keyframes, target);
    const int keyframe = seeking_works && after != index.keyframes.begin() ? after[-1] : 0;
    if (position <= target && keyframe <= position + 1) return;
    if (keyframe > 0) {
      seeking_works = land_on(keyframe);
      if (seeking_works) return;
    }
    decoder = open();
    position = -1;
  }

  bool land_on(int keyframe) {
    const int64_t stamp = index.stamps[keyframe];
    if (!decoder.seek(stamp)) return false;
    // Some containers land inside a group of pictures, so only a keyframe proves that the pixels are whole.
    do {
      frame = decoder.next_frame();
    } while (frame != nullptr && frame->pts < stamp);
    position = keyframe;
    return frame != nullptr && frame->pts == stamp && (frame->flags & AV_FRAME_FLAG_KEY) != 0;
  }

  bool advance_to(int target) {
    while (position < target) {
      frame = decoder.next_frame();
      if (frame == nullptr) return false;
      do {
        ++position;
      } while (position < target && frame->pts != index.stamps[position] &&
               !is_wanted(index.stamps[position]));
      if (frame->pts != index.stamps[position]) return false;
    }
    return true;
  }
};

VideoReader::VideoReader(const fs::path& path, const FrameIndex& index, const std::vector<int>& wanted,
                         int threads) {
  std::set<int64_t> stamps;
  for (const int number : wanted) {
    if (index.is_from_packets) stamps.insert(index.stamps.at(number));
  }
  state_.reset(new State{path, index, std::move(stamps), threads});
}

VideoReader::~VideoReader() = default;

cv::Mat VideoReader::frame(int number) {
  State& state = *state_;
  if (number < 0 || number >= state.index.frames()) {
    throw Error("{}: there is no frame {}; its frames are 0 to {}", state.path.string(), number,
                state.index.frames() - 1);
  }
  state.approach(number);
  while (!state.advance_to(number)) {
    // A decoder may take damage differently after a seek, so the last word is with decoding from the start.
    const bool took_short_cuts = state.seeking_works || !state.wanted.empty() || state.threads > 1;
    state.seeking_works = false;
    state.wanted.clear();
    state.threads = 1;
    state.position = state.index.frames();
    if (!took_short_cuts) throw StaleIndex(state.path, std::format("frame {} cannot be decoded", number));
    state.approach(number);
  }
  cv::Mat image = state.converter.convert(*state.frame);
  if (image.empty()) throw UnreadableVideo(state.path, "its pixel format cannot be converted to RGB");
  return image;
}

}  // namespace evact
