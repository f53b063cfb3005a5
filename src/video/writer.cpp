#include "evact/video/writer.h"

#include <cmath>

#include <opencv2/core/mat.hpp>

#include "evact/core/error.h"
#include "evact/core/text.h"
#include "ffmpeg.h"

namespace evact {
namespace {

void close_output(AVFormatContext** output) {
  avio_closep(&(*output)->pb);
  avformat_free_context(*output);
}

}  // namespace

struct VideoWriter::State {
  fs::path path;
  Mode mode;
  AtomicFile file{path};
  ffmpeg::Owned<AVFormatContext, close_output> output;
  ffmpeg::Codec codec;
  ffmpeg::Scaler scaler;
  ffmpeg::Frame frame;
  ffmpeg::Packet packet{av_packet_alloc()};
  int64_t frames = 0;

  void check(int code) const {
    if (code < 0) throw Error("{}: cannot write the video: {}", path.string(), ffmpeg::error_text(code));
  }

  /// A null frame drains the encoder.
  void encode(const AVFrame* next) const {
    check(avcodec_send_frame(codec.get(), next));
    while (avcodec_receive_packet(codec.get(), packet.get()) == 0) {
      packet->duration = 1;
      av_packet_rescale_ts(packet.get(), codec->time_base, output->streams[0]->time_base);
      check(av_interleaved_write_frame(output.get(), packet.get()));
    }
  }
};

VideoWriter::VideoWriter(const fs::path& path, int width, int height, int frame_rate, Mode mode)
    : state_(new State{path, mode}) {
  State& state = *state_;
  av_log_set_level(AV_LOG_QUIET);
  const std::string url = "file:" + state.file.partial_path().string();
  const std::string extension = lower(path.extension().string());
  if (extension != ".mp4" && extension != ".mov" && extension != ".mkv")
    throw UsageError("{}: end it in .mp4, .mov or .mkv", path.string());
  AVFormatContext* output = nullptr;
  state.check(avformat_alloc_output_context2(&output, nullptr, nullptr, ("video" + extension).c_str()));
  state.output.reset(output);

  state.codec.reset(avcodec_alloc_context3(avcodec_find_encoder(AV_CODEC_ID_H264)));
  AVCodecContext& codec = *state.codec;
  codec.width = width;
  codec.height = height;
  codec.pix_fmt = AV_PIX_FMT_YUV420P;
  codec.time_base = {1, frame_rate};
  codec.colorspace = AVCOL_SPC_SMPTE170M;  // what swscale converts to
  codec.color_range = AVCOL_RANGE_MPEG;
  av_opt_set(codec.priv_data, "preset", "veryfast", 0);
  av_opt_set(codec.priv_data, "crf", "18", 0);
  if (mode == growing) {
    // Each second is a fragment or cluster of its own, and nothing waits in the encoder or a buffer.
    av_opt_set(codec.priv_data, "tune", "zerolatency", 0);
    av_opt_set(codec.priv_data, "crf", "23", 0);
    codec.gop_size = frame_rate;
    av_opt_set(output->priv_data, "movflags", "frag_keyframe+empty_moov+default_base_moof", 0);
    av_opt_set(output->priv_data, "cluster_time_limit", "1000", 0);
    output->flush_packets = 1;
  }
  if ((output->oformat->flags & AVFMT_GLOBALHEADER) != 0) codec.flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  state.check(avcodec_open2(&codec, nullptr, nullptr));

  AVStream* stream = avformat_new_stream(output, nullptr);
  stream->time_base = codec.time_base;
  state.check(avcodec_parameters_from_context(stream->codecpar, &codec));
  state.check(avio_open(&output->pb, url.c_str(), AVIO_FLAG_WRITE));
  state.check(avformat_write_header(output, nullptr));
  if (mode == growing) state.file.commit();

  state.frame = ffmpeg::allocate_frame(width, height, codec.pix_fmt);
  state.scaler.reset(sws_getContext(width, height, AV_PIX_FMT_RGB24, width, height, codec.pix_fmt,
                                    SWS_BILINEAR, nullptr, nullptr, nullptr));
}

VideoWriter::~VideoWriter() = default;

void VideoWriter::write(const cv::Mat& rgb) {
  State& state = *state_;
  CV_Assert(rgb.type() == CV_8UC3 && rgb.cols == state.frame->width && rgb.rows == state.frame->height);
  state.check(av_frame_make_writable(state.frame.get()));
  const std::array<const uint8_t*, 4> planes{rgb.data};
  const std::array<int, 4> strides{static_cast<int>(rgb.step[0])};
  sws_scale(state.scaler.get(), planes.data(), strides.data(), 0, rgb.rows, state.frame->data,
            state.frame->linesize);
  state.frame->pts = state.frames++;
  state.encode(state.frame.get());
}

void VideoWriter::write_at(double seconds, const cv::Mat& rgb) {
  const int64_t number = std::llround(seconds * state_->codec->time_base.den);
  if (number < state_->frames) return;
  state_->frames = number;
  write(rgb);
}

void VideoWriter::finish() {
  state_->encode(nullptr);
  state_->check(av_write_trailer(state_->output.get()));
  state_->check(avio_closep(&state_->output->pb));
  if (state_->mode == whole) state_->file.commit();
}

}  // namespace evact
