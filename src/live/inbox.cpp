#include "inbox.h"

#include <algorithm>

namespace evact {

bool Inbox::post(size_t source, Message message, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  Queue& queue = queues_[source];
  std::deque<Message>& messages = queue.messages;
  if (const auto* sample = std::get_if<Sample>(&message)) {
    // Samples that come in a burst, as from a file in a pipe, wait their turn instead of being dropped. They
    // still pass at twice their own speed, so those of a live source never wait and no delay builds up.
    const Instant latest = later(queue.posted, (sample->end - sample->start) / 2);
    changed_.wait_until(lock, stop, latest, [&] { return messages.empty(); });
    queue.posted = now();
  }
  messages.push_back(std::move(message));
  const auto is_sample = [](const Message& each) { return std::holds_alternative<Sample>(each); };
  const bool is_full = std::ranges::count_if(messages, is_sample) > window_length_;
  if (is_full) messages.erase(std::ranges::find_if(messages, is_sample));
  changed_.notify_all();
  return is_full;
}

std::vector<std::deque<Message>> Inbox::collect(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, stop, std::chrono::milliseconds(100), [&] {
    return std::ranges::any_of(queues_, [](const Queue& queue) { return !queue.messages.empty(); });
  });
  std::vector<std::deque<Message>> all;
  for (Queue& queue : queues_) all.push_back(std::exchange(queue.messages, {}));
  changed_.notify_all();
  return all;
}

}  // namespace evact
