#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>

#include "evact/video/reader.h"
#include "evact/video/source.h"

namespace evact {

/// The server will not have the user name or password. Cameras lock an account that tries too often.
class AccessDenied : public UnreadableVideo {
 public:
  using UnreadableVideo::UnreadableVideo;
};

/// How a source is read as it happens. A recording then plays at its own speed.
struct Playback {
  std::stop_token stop;
  /// A camera or a server that sends nothing for so many seconds has ended.
  double timeout = 2;
  /// Seconds that are decoded in one piece however far behind that leaves it, so that a window fits in.
  double shortest_run = 0;
  /// Called for each frame that is left undecoded in order to catch up.
  std::function<void()> on_drop = [] {};
};

/// When a frame is on show, in seconds from the stream's first.
struct FrameSpan {
  double start = 0;
  double end = 0;
  /// A gap follows, or the end.
  bool is_last = false;
  std::chrono::steady_clock::time_point arrived;
};

/// The frames of a source in order, without an index, so that memory does not grow with its length.
class FrameStream {
 public:
  /// Throws UnreadableVideo if the source cannot be opened.
  FrameStream(const Source& source, const Playback& playback);
  /// A file, as fast as it can be read.
  FrameStream(const fs::path& path, int threads);
  ~FrameStream();

  /// Nothing at the end. A frame is given when the next has come, since that tells how long it lasts.
  std::optional<FrameSpan> next();
  /// That frame, upright. It is converted only if asked for, and is valid until the next.
  cv::Mat rgb();
  /// The width of an upright pixel over its height.
  double pixel_aspect() const;

  /// What the header says, or 0.
  double frame_rate() const;
  double duration() const;
  /// Why the frames have ended, or nothing for the end of a recording or a pipe.
  std::string trouble() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace evact
