#pragma once

#include <array>
#include <memory>
#include <string>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/display.h>
#include <libavutil/opt.h>
#include <libswscale/swscale.h>
}

namespace evact::ffmpeg {

/// Owns an object that FFmpeg frees through a pointer to its pointer.
template <class Object, void (*release)(Object**)>
struct Release {
  void operator()(Object* object) const { release(&object); }
};
template <class Object, void (*release)(Object**)>
using Owned = std::unique_ptr<Object, Release<Object, release>>;

using Input = Owned<AVFormatContext, avformat_close_input>;
using Codec = Owned<AVCodecContext, avcodec_free_context>;
using Frame = Owned<AVFrame, av_frame_free>;
using Packet = Owned<AVPacket, av_packet_free>;
using Scaler = Owned<SwsContext, sws_free_context>;

inline std::string error_text(int code) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(code, text.data(), text.size());
  return text.data();
}

/// swscale's vector code writes past the end of a tightly packed row; FFmpeg's own buffers allow for that.
inline Frame allocate_frame(int width, int height, AVPixelFormat format) {
  Frame frame(av_frame_alloc());
  frame->width = width;
  frame->height = height;
  frame->format = format;
  if (av_frame_get_buffer(frame.get(), 0) < 0) throw std::bad_alloc();
  return frame;
}

}  // namespace evact::ffmpeg
