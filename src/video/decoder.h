#pragma once

#include "evact/core/files.h"
#include "ffmpeg.h"

namespace evact {

/// The packets or the frames of a local file's video stream, in order. It uses one thread.
class Decoder {
 public:
  explicit Decoder(fs::path path);

  const AVStream& stream() const { return *stream_; }
  AVRational pixel_aspect() const { return av_guess_sample_aspect_ratio(input_.get(), stream_, nullptr); }
  AVRational frame_rate() const { return av_guess_frame_rate(input_.get(), stream_, nullptr); }

  /// As in MPEG transport streams.
  bool clock_may_jump() const { return (input_->iformat->flags & AVFMT_TS_DISCONT) != 0; }
  /// Seconds, by the header; 0 if it does not say.
  double declared_duration() const;

  /// Null at the end. The packet is valid until the next call.
  AVPacket* next_packet();
  /// Null at the end. The frame's pts is its packet's, or a stand-in where that had none.
  const AVFrame* next_frame();
  /// Goes to a keyframe at or before `stamp`, as far as the container can be trusted.
  bool seek(int64_t stamp);

 private:
  void open_codec();
  void send_packet();

  fs::path path_;
  ffmpeg::Input input_;
  AVStream* stream_ = nullptr;
  ffmpeg::Codec codec_;
  ffmpeg::Packet packet_{av_packet_alloc()};
  ffmpeg::Frame frame_{av_frame_alloc()};
  int64_t expected_stamp_ = 0;
  bool draining_ = false;
  int failures_while_draining_ = 0;
};

}  // namespace evact
