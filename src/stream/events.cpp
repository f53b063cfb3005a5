#include "evact/stream/events.h"

#include <algorithm>
#include <format>

#include "evact/core/json.h"

namespace evact {

std::string_view Event::status_name() const {
  if (status == no_signal) return "no signal";
  return status == known ? "known" : "unknown";
}

std::string format_time(std::chrono::system_clock::time_point time) {
  return std::format("{:%FT%TZ}", std::chrono::floor<std::chrono::milliseconds>(time));
}

nlohmann::ordered_json to_json(const Event& event) {
  using Json = nlohmann::ordered_json;
  const auto measured = [&](double value) { return event.decisions > 0 ? Json(value) : Json(); };
  Json json{{"label", event.status == Event::known ? Json(event.label) : Json()},
            {"start", rounded_time(event.start)},
            {"end", rounded_time(event.end)},
            {"status", event.status_name()},
            {"confidence", measured(event.confidence)},
            {"uncertainty", measured(event.uncertainty)}};
  if (event.time) json["time"] = format_time(*event.time);
  return json;
}

Event& EventTracker::turn_to(Event::Status status, const std::string& label, double time) {
  if (ongoing_ && ongoing_->status == status && ongoing_->label == label) return *ongoing_;
  if (ongoing_) {
    time = ongoing_->end = std::max(time, ongoing_->start);
    if (rounded_time(time) > rounded_time(ongoing_->start)) report_(*ongoing_);
  }
  return ongoing_.emplace(Event{status, label, time, time});
}

void EventTracker::observe(const Decision& decision) {
  Event& event =
      turn_to(decision.label ? Event::known : Event::unknown, decision.label.value_or(""), decision.since);
  event.end = std::max(event.end, decision.end);
  ++event.decisions;
  event.confidence += (decision.guesses.front().probability - event.confidence) / event.decisions;
  event.uncertainty += (decision.uncertainty - event.uncertainty) / event.decisions;
}

void EventTracker::lose_signal(double time) {
  Event& event = turn_to(Event::no_signal, "", time);
  event.end = std::max(event.end, time);
}

}  // namespace evact
