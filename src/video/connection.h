#pragma once

#include "evact/core/time.h"
#include "evact/video/frame_stream.h"
#include "ffmpeg.h"

namespace evact {

/// Reads a source's packets as they happen. It can be stopped, and it never falls far behind.
class Connection {
 public:
  Connection(Source source, Playback playback);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  /// The input may not outlive the connection.
  ffmpeg::Input open();
  /// As av_read_frame, for one stream.
  int read(AVFormatContext& input, const AVStream& stream, AVPacket& packet);

  void note_decoded_frame() { decoded_ = now(); }

  /// Motion JPEG has no timestamps, and FFmpeg would make them up at 25 fps.
  bool lacks_clock() const { return lacks_clock_; }
  /// See FrameStream.
  const std::string& trouble() const { return trouble_; }

 private:
  static int is_interrupted(void* self);
  static int read_pipe(void* self, uint8_t* buffer, int size);
  AVIOContext* open_pipe();
  void expect_data_within(double seconds);
  std::string explain(int code) const;
  int receive(AVFormatContext& input, const AVStream& stream, AVPacket& packet);
  double seconds_since_last(const AVStream& stream, const AVPacket& packet);

  Source source_;
  Playback playback_;
  int pipe_ = -1;
  AVIOContext* pipe_reader_ = nullptr;
  Instant deadline_ = Instant::max();
  bool is_recording_ = false;
  bool is_paced_ = false;
  bool lacks_clock_ = false;
  std::string trouble_;

  int64_t last_stamp_ = AV_NOPTS_VALUE;
  Instant due_;
  std::optional<Instant> handed_over_;
  /// Seconds of footage that wait because decoding has been slower than the source.
  double backlog_ = 0;
  /// Seconds of footage since packets were last dropped.
  double unbroken_ = 0;
  Instant decoded_ = now();
};

}  // namespace evact
