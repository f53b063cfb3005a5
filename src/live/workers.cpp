#include "workers.h"

#include <algorithm>

#include "capture.h"
#include "follower.h"

namespace evact {

Workers::Workers(const LiveRequest& request, std::optional<Model> model, Board& board)
    : request_(request), board_(board), inbox_(request.sources.size(), request.config.input.clip_length) {
  *next_model_.lock() = std::move(model);
  labelling_ = launch([this] {
    label();
    stop();
  });
  for (size_t i = 0; i < request.sources.size(); ++i)
    capturing_.push_back(
        launch([this, i] { capture(request_, i, board_.channels[i], inbox_, stop_.get_token()); }));
}

std::jthread Workers::launch(std::function<void()> work) {
  return std::jthread([this, work = std::move(work)] {
    try {
      work();
    } catch (...) {
      if (const auto failure = failure_.lock(); !*failure) *failure = std::current_exception();
      stop();
    }
  });
}

void Workers::throw_any_failure() {
  if (const std::exception_ptr failure = failure_.copy()) std::rethrow_exception(failure);
}

void Workers::label() {
  std::unique_ptr<StreamModel> model;
  std::deque<Follower> followers;
  for (size_t i = 0; i < request_.sources.size(); ++i) {
    followers.emplace_back(request_, request_.sources[i], board_.channels[i],
                           [this, i](const Event& event) { events_.lock()->emplace_back(i, event); });
  }
  while (!stop_.stop_requested() && !std::ranges::all_of(followers, &Follower::has_ended)) {
    if (std::optional<Model> next = std::exchange(*next_model_.lock(), {})) {
      auto ready = std::make_unique<StreamModel>(std::move(*next), request_.compute, request_.stream);
      for (Follower& follower : followers) follower.use(*ready);
      model = std::move(ready);
    }
    for (size_t i = 0; const auto& messages : inbox_.collect(stop_.get_token()))
      followers[i++].handle(messages);
  }
}

}  // namespace evact
