#include "capture.h"

namespace evact {
namespace {

// The longest pause is short, because labels must return soon after the stream does.
constexpr double first_pause = 0.1;
constexpr double longest_pause = 0.8;
constexpr double pause_after_denial = 60;

class Capture {
 public:
  Capture(const LiveRequest& request, size_t number, Channel& channel, Inbox& inbox, std::stop_token stop)
      : request_(request), number_(number), channel_(channel), inbox_(inbox), stop_(std::move(stop)) {}

  void run() {
    for (double pause = first_pause; !stop_.stop_requested(); pause = std::min(2 * pause, longest_pause)) {
      const bool is_first = !was_lost_;
      const double end_before = end_;
      std::string trouble;
      try {
        trouble = read();
      } catch (const UnreadableVideo& error) {
        if (stop_.stop_requested()) return;
        const bool denied = dynamic_cast<const AccessDenied*>(&error) != nullptr;
        if (!source_.may_return() || (is_first && end_ == 0 && (denied || source_.kind == Source::camera)))
          throw;
        if (denied) pause = pause_after_denial;
        trouble = error.reason();
      }
      if (stop_.stop_requested()) return;
      if (trouble.empty()) return post(message::End{});
      sampler_.break_off(end_);
      post(message::Lost{trouble});
      was_lost_ = true;
      if (end_ > end_before + 1) pause = first_pause;
      sleep_until(later(now(), pause), stop_);
    }
  }

 private:
  void count_drop() { ++channel_.status.lock()->counters.dropped_frames; }

  void post(Message message) {
    if (inbox_.post(number_, std::move(message), stop_)) count_drop();
  }

  /// Gives the trouble that ended the stream, if any did.
  std::string read() {
    bool is_behind = false;
    const auto on_drop = [&] {
      is_behind = true;
      count_drop();
    };
    FrameStream stream(source_, {stop_, request_.timeout, request_.config.stream_seconds(), on_drop});
    double offset = 0;
    bool follows_gap = false;
    for (std::optional<FrameSpan> span; (span = stream.next()) && !stop_.stop_requested();) {
      if (follows_gap)
        post(message::Lost{std::exchange(is_behind, false)
                               ? "decoding cannot keep up; ask for a smaller picture"
                               : "frames are missing"});
      // The stream's own clock starts afresh or has stood still, so ours says how long it was away.
      if (std::exchange(was_lost_, false))
        offset = end_ + seconds_between(last_arrival_, span->arrived) - span->start;
      was_lost_ = source_.kind == Source::pipe && seconds_between(span->arrived, now()) > request_.timeout;
      follows_gap = span->is_last = span->is_last || was_lost_;
      span->start += offset;
      end_ = span->end += offset;
      last_arrival_ = span->arrived;

      {
        const auto status = channel_.status.lock();
        ++status->counters.frames;
        status->frame_came = now();
      }
      sampler_.take(stream, *span);
      if (channel_.reel.wants(span->start))
        channel_.reel.add(span->start, stream.rgb(), stream.pixel_aspect());
    }
    return stream.trouble();
  }

  const LiveRequest& request_;
  size_t number_;
  Channel& channel_;
  Inbox& inbox_;
  std::stop_token stop_;
  const Source& source_ = request_.sources[number_];
  StreamSampler sampler_{source_.name,
                         request_.config.input,
                         request_.config.open_set_views,
                         {[this](Sample sample) { post(std::move(sample)); },
                          [this](double time) { post(message::Gap{time}); }}};
  /// Of the latest frame, on the source's timeline, which goes on through every connection.
  double end_ = 0;
  Instant last_arrival_ = now();
  bool was_lost_ = false;
};

}  // namespace

void capture(const LiveRequest& request, size_t source, Channel& channel, Inbox& inbox,
             const std::stop_token& stop) {
  Capture(request, source, channel, inbox, stop).run();
}

}  // namespace evact
