#pragma once

#include <array>
#include <deque>

#include "evact/core/time.h"
#include "evact/stream/events.h"
#include "guarded.h"
#include "reel.h"

namespace evact {

/// Totals since the start.
struct Counters {
  /// Seconds.
  static constexpr std::array latency_limits{0.05, 0.1, 0.2, 0.3, 0.5, 1.0, 2.0, 5.0};

  int64_t frames = 0;
  int64_t dropped_frames = 0;
  int64_t windows = 0;
  int64_t skipped_windows = 0;
  int64_t signal_losses = 0;
  double latency_sum = 0;
  /// The windows within each limit.
  std::array<int64_t, latency_limits.size()> latencies{};
};

struct Status {
  enum Signal { connecting, present, lost, ended };

  Signal signal = connecting;
  /// Why it was lost.
  std::string trouble;
  /// The latest, while it holds.
  std::optional<Decision> decision;
  std::optional<Event> ongoing;
  /// The latest that have ended, oldest first.
  std::deque<Event> events;
  Counters counters;
  /// The latest signs of life of the capture and labelling threads.
  Instant frame_came = now();
  Instant followed = now();

  /// The label, or why there is none.
  std::string title() const {
    if (decision) return decision->label.value_or("unknown");
    if (signal == present) return "watching";
    if (signal == connecting) return "connecting";
    return signal == lost ? "no signal" : "ended";
  }
};

/// What the workers know of one source, for those who show and store it.
struct Channel {
  std::string name;
  Reel reel;
  Guarded<Status> status;

  /// The status to show. A label that is no longer kept up, as when nobody reads the output, counts as lost.
  Status look() {
    constexpr double patience_seconds = 10;
    Status seen = status.copy();
    if (seconds_between(seen.followed, now()) < patience_seconds) return seen;
    seen.signal = Status::lost;
    seen.trouble = "labelling is held up; is its output being read?";
    seen.decision.reset();
    return seen;
  }
};

struct Board {
  std::deque<Channel> channels;
  /// A line of instructions, drawn over the first picture.
  Guarded<std::string> banner;
};

}  // namespace evact
