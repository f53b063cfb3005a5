#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

namespace evact {

/// Runs a producer on its own thread, at most `depth` items ahead of the consumer.
template <class Item>
class Conveyor {
 public:
  using Put = std::function<void(Item)>;

  /// If the consumer leaves early, `put` throws through `produce`.
  Conveyor(size_t depth, std::function<void(const Put&)> produce)
      : depth_(depth), producer_([this, produce = std::move(produce)](const std::stop_token& stop) {
          std::exception_ptr failure;
          try {
            produce([&](Item item) { put(std::move(item), stop); });
          } catch (...) {
            failure = std::current_exception();
          }
          const std::scoped_lock lock(mutex_);
          outcome_ = failure;
          changed_.notify_all();
        }) {}

  /// Nothing at the end. Throws what the producer threw, after the items that came before that.
  std::optional<Item> next() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !items_.empty() || outcome_; });
    if (items_.empty()) {
      if (const std::exception_ptr failure = outcome_.value_or(nullptr)) std::rethrow_exception(failure);
      return {};
    }
    Item item = std::move(items_.front());
    items_.pop_front();
    changed_.notify_all();
    return item;
  }

 private:
  struct Abandoned {};

  void put(Item item, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop, [&] { return items_.size() < depth_; })) throw Abandoned();
    items_.push_back(std::move(item));
    changed_.notify_all();
  }

  size_t depth_;
  std::deque<Item> items_;
  /// Set when the producer has ended; null if it has not failed.
  std::optional<std::exception_ptr> outcome_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::jthread producer_;  // last, so that it stops before the rest goes
};

}  // namespace evact
