#pragma once

#include <condition_variable>
#include <deque>
#include <variant>

#include "evact/core/time.h"
#include "evact/data/samples.h"

namespace evact {

namespace message {
/// The footage runs out at this time on the source's timeline.
struct Gap {
  double time;
};
/// Follows a gap that is not the end.
struct Lost {
  std::string trouble;
};
struct End {};
}  // namespace message

using Message = std::variant<Sample, message::Gap, message::Lost, message::End>;

/// What the capture threads have for the labelling thread. It holds at most one window of each source.
class Inbox {
 public:
  Inbox(size_t sources, int window_length) : queues_(sources), window_length_(window_length) {}

  /// Says whether the oldest sample had to go to make room.
  bool post(size_t source, Message message, const std::stop_token& stop);
  /// Waits a moment if there is nothing. Gives each source's messages.
  std::vector<std::deque<Message>> collect(const std::stop_token& stop);

 private:
  struct Queue {
    std::deque<Message> messages;
    Instant posted;
  };

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<Queue> queues_;
  int window_length_;
};

}  // namespace evact
