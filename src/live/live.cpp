#include "evact/live/live.h"

#include <algorithm>
#include <csignal>

#include "dashboard.h"
#include "evact/core/console.h"
#include "evact/stream/event_files.h"
#include "recorder.h"
#include "server.h"
#include "teacher.h"
#include "unknown_clips.h"
#include "window.h"
#include "workers.h"

namespace evact {
namespace {

/// Everything that the main thread does: showing, storing and listening to the user.
class Session {
 public:
  Session(const LiveRequest& request, const std::vector<std::string>& classes)
      : events_(request.events, "source", request.sources.size(), request.existing) {
    for (const Source& source : request.sources) {
      // Two cameras may differ only in what their public names leave out.
      const bool is_shared = std::ranges::count(request.sources, source.name, &Source::name) > 1;
      const size_t number = board_.channels.size() + 1;
      board_.channels.emplace_back().name =
          is_shared ? std::format("{} ({})", source.name, number) : source.name;
    }
    if (!request.record.empty()) recorder_.emplace(request.record, request.existing);
    if (!request.unknown_folder.empty())
      unknown_clips_.emplace(request.unknown_folder, request.unknown_budget_bytes, board_);
    if (request.teaching) {
      const bool input_is_video = std::ranges::count(request.sources, "-", &Source::address) > 0;
      teacher_.emplace(*request.teaching, classes, !input_is_video, board_);
    }
    if (request.window) window_ = DesktopWindow::open();
    if (window_ || recorder_ || !request.serve.empty()) {
      for (Channel& channel : board_.channels) channel.reel.keep(0);
    }
    if (!request.serve.empty()) server_.emplace(request.serve, board_);
  }

  Board& board() { return board_; }

  void update(Workers& workers) {
    store_events(workers, false);
    if (teacher_) {
      if (std::optional<Model> model = teacher_->poll()) workers.change_model(std::move(*model));
    }
    if (!window_ && !recorder_) return;
    const cv::Mat picture = draw_dashboard(board_);
    if (recorder_ && has_started_) recorder_->write(picture);
    const std::optional<char> key = window_ ? window_->show(picture) : std::nullopt;
    if (key && teacher_) teacher_->press(*key);
    if (key == 'q') std::raise(SIGINT);  // so that there is one way to stop
  }

  void finish(Workers& workers) {
    store_events(workers, true);
    if (recorder_) recorder_->finish();
    workers.throw_any_failure();
    events_.publish();  // also if there never was a signal
    if (!events_failure_.empty()) throw Error("{}; some events are lost", events_failure_);
    for (Channel& channel : board_.channels) {
      const Counters counters = channel.status.lock()->counters;
      if (counters.frames == 0) continue;
      note(std::format("{}: {} frames and {} windows; {} frames dropped and {} windows skipped to keep up",
                       channel.name, counters.frames, counters.windows, counters.dropped_frames,
                       counters.skipped_windows));
    }
  }

 private:
  void store_events(Workers& workers, bool is_last) {
    // Before the ended ones, which may then include these: the other order could miss one.
    std::vector<std::pair<size_t, Event>> ongoing;
    for (size_t i = 0; i < board_.channels.size(); ++i) {
      const auto status = board_.channels[i].status.lock();
      if (status->ongoing) ongoing.emplace_back(i, *status->ongoing);
      // A source that never opens leaves the files of an earlier run as they were.
      if (status->counters.frames > 0 && !std::exchange(has_started_, true)) events_.publish();
    }
    for (const auto& [source, event] : workers.take_events()) {
      store(source, event);
      std::erase_if(ongoing, [&](const auto& other) {
        return other.first == source && other.second.start < event.end;
      });
    }
    for (const auto& [source, event] : ongoing) {
      if (is_last && event.end > event.start) store(source, event);
      if (!is_last && unknown_clips_) unknown_clips_->observe(source, event, false);
    }
  }

  void store(size_t source, const Event& event) {
    try {
      events_.write(board_.channels[source].name, event);
    } catch (const Error& error) {
      if (std::exchange(events_failure_, error.what()).empty()) warn(events_failure_ + "; labelling goes on");
    }
    if (unknown_clips_) unknown_clips_->observe(source, event, true);
  }

  Board board_;
  EventFiles events_;
  std::string events_failure_;
  bool has_started_ = false;
  std::optional<Recorder> recorder_;
  std::optional<UnknownClips> unknown_clips_;
  std::unique_ptr<DesktopWindow> window_;
  std::optional<Server> server_;
  std::optional<Teacher> teacher_;
};

}  // namespace

void run_live(const LiveRequest& request, std::optional<Model> model, const std::atomic<bool>& interrupted) {
  Session session(request, model ? model->classes : std::vector<std::string>());
  Workers workers(request, std::move(model), session.board());
  for (Instant due = now(); !interrupted && !workers.are_done();) {
    session.update(workers);
    due = std::max(now(), later(due, 1.0 / Recorder::frame_rate));
    std::this_thread::sleep_until(due);
  }
  workers.stop();
  session.finish(workers);
}

}  // namespace evact
