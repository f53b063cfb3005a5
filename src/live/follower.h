#pragma once

#include "board.h"
#include "evact/live/live.h"
#include "evact/stream/labeller.h"
#include "inbox.h"

namespace evact {

/// Follows one source on the labelling thread: turns its messages into lines of output, events and status.
class Follower {
 public:
  Follower(const LiveRequest& request, const Source& source, Channel& channel,
           std::function<void(const Event&)> on_event);

  /// From the next window on. `model` must live until the next call.
  void use(StreamModel& model) { labeller_.emplace(model); }
  /// Call it now and then without messages too, so that it notices silence.
  void handle(const std::deque<Message>& messages);
  bool has_ended() const { return signal_ == Status::ended; }

 private:
  void take(const Sample& sample, bool is_newest);
  void report(const Decision& decision);
  void close_run(double time);
  void lose(const std::string& trouble);
  void set_signal(Status::Signal signal, const std::string& trouble = "");
  void print(const nlohmann::ordered_json& fields, const std::string& title, const std::string& text);
  Event dated(Event event) const;
  /// On the source's timeline.
  double present() const { return sampled_ + seconds_between(arrived_, now()); }

  const LiveRequest& request_;
  const Source& source_;
  Channel& channel_;
  std::optional<Labeller> labeller_;
  EventTracker events_;
  Status::Signal signal_ = Status::connecting;
  std::string trouble_;
  /// The latest sample's start and arrival.
  double sampled_ = 0;
  Instant arrived_ = now();
  /// Whether a sample has come since the last gap.
  bool in_run_ = false;
  double seconds_to_decide_ = 0;
  std::optional<std::string> printed_title_;
};

}  // namespace evact
