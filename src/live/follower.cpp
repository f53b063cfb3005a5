#include "follower.h"

#include <iostream>

#include "evact/core/console.h"
#include "evact/core/json.h"
#include "evact/core/overloaded.h"

namespace evact {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t events_shown = 100;

}  // namespace

Follower::Follower(const LiveRequest& request, const Source& source, Channel& channel,
                   std::function<void(const Event&)> on_event)
    : request_(request),
      source_(source),
      channel_(channel),
      events_([this, on_event = std::move(on_event)](const Event& ended) {
        const Event event = dated(ended);
        on_event(event);
        const auto status = channel_.status.lock();
        status->events.push_back(event);
        if (status->events.size() > events_shown) status->events.pop_front();
      }) {}

Event Follower::dated(Event event) const {
  event.time = later(std::chrono::system_clock::now(), event.start - present());
  return event;
}

void Follower::handle(const std::deque<Message>& messages) {
  for (const Message& each : messages) {
    std::visit(Overloaded{[&](const Sample& sample) { take(sample, &each == &messages.back()); },
                          [&](const message::Gap& gap) { close_run(gap.time); },
                          [&](const message::Lost& lost) { lose(lost.trouble); },
                          [&](const message::End&) { set_signal(Status::ended); }},
               each);
  }
  channel_.status.lock()->followed = now();
  // A file's gaps are in its timestamps, and must come out as in its timeline.
  const bool is_waiting =
      source_.kind != Source::file && (signal_ == Status::connecting || signal_ == Status::present);
  const Instant frame_came = channel_.status.lock()->frame_came;
  if (is_waiting && messages.empty() && seconds_between(frame_came, now()) > request_.timeout) {
    close_run(sampled_);
    lose("no frames arrive");
  }
  if (signal_ == Status::lost) events_.lose_signal(present());
  if (const auto& ongoing = events_.ongoing()) channel_.status.lock()->ongoing = dated(*ongoing);
}

void Follower::take(const Sample& sample, bool is_newest) {
  sampled_ = sample.start;
  arrived_ = sample.arrived;
  in_run_ = true;
  // A decoder gives up its last frames only after the silence. They are no sign of life.
  if (signal_ != Status::present && seconds_between(arrived_, now()) < request_.timeout)
    set_signal(Status::present);
  if (!labeller_) return;
  labeller_->add(sample);
  // A window that is out of date is still worth having if it costs next to nothing.
  const bool is_cheap = seconds_to_decide_ < (sample.end - sample.start) / 4;
  const int64_t due = labeller_->windows_due();
  if (due == 0 || !(is_newest || is_cheap)) return;
  const Instant start = now();
  const Decision decision = labeller_->decide();
  seconds_to_decide_ = seconds_between(start, now());
  channel_.status.lock()->counters.skipped_windows += due - 1;
  set_signal(Status::present);
  report(decision);
}

void Follower::report(const Decision& decision) {
  const double latency = seconds_between(arrived_, now());
  Json fields = to_json(decision);
  fields["latency_ms"] = std::round(1e4 * latency) / 10;
  {
    const auto status = channel_.status.lock();
    status->decision = decision;
    Counters& counters = status->counters;
    ++counters.windows;
    counters.latency_sum += latency;
    for (size_t i = 0; const double limit : Counters::latency_limits)
      counters.latencies[i++] += latency <= limit ? 1 : 0;
    fields["dropped_frames"] = counters.dropped_frames;
  }
  print(fields, decision.label.value_or(""), describe(decision));
  events_.observe(decision);
}

void Follower::close_run(double time) {
  if (!std::exchange(in_run_, false)) return;
  if (labeller_) {
    if (const auto tail = labeller_->finish(time, source_.kind == Source::file)) report(*tail);
  }
  events_.lose_signal(time);
  channel_.status.lock()->decision.reset();
}

void Follower::lose(const std::string& trouble) {
  if (signal_ != Status::lost) {
    ++channel_.status.lock()->counters.signal_losses;
    events_.lose_signal(sampled_);
    const double time = rounded_time(present());
    print({{"start", time},
           {"end", time},
           {"status", "no signal"},
           {"label", nullptr},
           {"best_guess", nullptr},
           {"confidence", nullptr},
           {"uncertainty", nullptr},
           {"latency_ms", nullptr}},
          "\n", "no signal");
  }
  set_signal(Status::lost, trouble);
}

void Follower::set_signal(Status::Signal signal, const std::string& trouble) {
  if (signal == signal_ && trouble == trouble_) return;
  if (signal == Status::lost) warn(std::format("{}: no signal: {}", channel_.name, trouble));
  if (signal == Status::present && signal_ == Status::lost) note(channel_.name + ": the signal is back");
  const auto status = channel_.status.lock();
  status->signal = signal_ = signal;
  status->trouble = trouble_ = trouble;
}

/// People get a line only when `title` changes.
void Follower::print(const Json& fields, const std::string& title, const std::string& text) {
  const bool is_news = std::exchange(printed_title_, title) != title;
  if (request_.json) {
    Json line{{source_.kind == Source::file ? "video" : "source", channel_.name},
              {"source", channel_.name},
              {"time", format_time(std::chrono::system_clock::now())}};
    line.update(fields);
    std::cout << json_text(line) << '\n';
  } else if (is_news) {
    std::cout << printable(
                     std::format("{} at {:.1f} s: {}", channel_.name, fields["end"].get<double>(), text))
              << '\n';
  }
  if (!std::cout.flush()) throw Error("cannot write to standard output");
}

}  // namespace evact
