#pragma once

#include <exception>
#include <thread>

#include "board.h"
#include "evact/live/live.h"
#include "inbox.h"

namespace evact {

/// A capture thread for each source, and the one thread that labels them all.
class Workers {
 public:
  /// `request` and `board` must outlive it.
  Workers(const LiveRequest& request, std::optional<Model> model, Board& board);
  ~Workers() { stop(); }

  /// Does not wait.
  void stop() { stop_.request_stop(); }
  /// Every source has ended, or a worker has failed.
  bool are_done() const { return stop_.stop_requested(); }
  void throw_any_failure();

  void change_model(Model model) { *next_model_.lock() = std::move(model); }
  /// Those that have ended since the last call, each with the number of its source.
  std::vector<std::pair<size_t, Event>> take_events() { return std::exchange(*events_.lock(), {}); }

 private:
  std::jthread launch(std::function<void()> work);
  void label();

  const LiveRequest& request_;
  Board& board_;
  Inbox inbox_;
  std::stop_source stop_;
  Guarded<std::optional<Model>> next_model_;
  Guarded<std::vector<std::pair<size_t, Event>>> events_;
  Guarded<std::exception_ptr> failure_;
  std::jthread labelling_;
  std::vector<std::jthread> capturing_;
};

}  // namespace evact
