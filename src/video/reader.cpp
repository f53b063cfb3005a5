#include "evact/video/reader.h"

#include <algorithm>

#include "converter.h"
#include "decoder.h"

namespace evact {

struct VideoReader::State {
  fs::path path;
  const FrameIndex& index;
  Decoder decoder{path};
  Converter converter{decoder.stream()};
  const AVFrame* frame = nullptr;
  int position = -1;  // the number of `frame`
  bool seeking_works = true;

  /// Gets to a place from which decoding forward reaches `target`.
  void approach(int target) {
    const auto after = std::ranges::upper_bound(index.keyframes, target);
    const int keyframe = seeking_works && after != index.keyframes.begin() ? after[-1] : 0;
    if (position <= target && keyframe <= position + 1) return;
    if (keyframe > 0) {
      seeking_works = land_on(keyframe);
      if (seeking_works) return;
    }
    decoder = Decoder(path);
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
      if (frame == nullptr || frame->pts != index.stamps[++position]) return false;
    }
    return true;
  }
};

VideoReader::VideoReader(const fs::path& path, const FrameIndex& index) : state_(new State{path, index}) {}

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
    const bool may_have_sought = std::exchange(state.seeking_works, false);
    state.position = state.index.frames();
    if (!may_have_sought) throw StaleIndex(state.path, std::format("frame {} cannot be decoded", number));
    state.approach(number);
  }
  cv::Mat image = state.converter.convert(*state.frame);
  if (image.empty()) throw UnreadableVideo(state.path, "its pixel format cannot be converted to RGB");
  return image;
}

}  // namespace evact
