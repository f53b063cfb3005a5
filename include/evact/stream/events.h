#pragma once

#include <chrono>
#include <functional>

#include "evact/stream/decision.h"

namespace evact {

/// A stretch of a stream under one label. Times are in seconds.
struct Event {
  enum Status { known, unknown, no_signal };

  Status status = no_signal;
  /// Empty unless it is known.
  std::string label;
  double start = 0;
  double end = 0;
  /// Means over the decisions that kept it.
  double confidence = 0;
  double uncertainty = 0;
  int decisions = 0;
  /// When it started by the clock, if it was live.
  std::optional<std::chrono::system_clock::time_point> time;

  std::string_view status_name() const;
  /// The label, "unknown" or "no signal".
  std::string title() const { return status == known ? label : std::string(status_name()); }
};

nlohmann::ordered_json to_json(const Event& event);
/// ISO 8601, in UTC.
std::string format_time(std::chrono::system_clock::time_point time);

/// Joins a stream's decisions into events, each of which starts where the one before it ends.
class EventTracker {
 public:
  /// It is called when an event has ended.
  explicit EventTracker(std::function<void(const Event&)> report) : report_(std::move(report)) {}

  void observe(const Decision& decision);
  /// There is no footage at `time`.
  void lose_signal(double time);
  const std::optional<Event>& ongoing() const { return ongoing_; }

 private:
  Event& turn_to(Event::Status status, const std::string& label, double time);

  std::function<void(const Event&)> report_;
  std::optional<Event> ongoing_;
};

}  // namespace evact
