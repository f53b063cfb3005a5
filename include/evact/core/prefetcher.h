#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

namespace evact {

/// Computes make(0), make(1), ... on worker threads and hands the results out in that order.
/// At most `depth` results exist ahead of the consumer.
template <class Item>
class Prefetcher {
 public:
  Prefetcher(int64_t count, int threads, int depth, std::function<Item(int64_t)> make)
      : make_(std::move(make)), count_(count), depth_(depth) {
    for (int i = 0; i < std::min(threads, depth); ++i) {
      workers_.emplace_back([this](const std::stop_token& stop) { work(stop); });
    }
  }

  /// Waits for the next item, and throws what making it threw.
  Item next() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return finished_.contains(taken_); });
    auto result = finished_.extract(taken_++);
    changed_.notify_all();
    return result.mapped().get();
  }

 private:
  void work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const auto has_room = [&] { return started_ < std::min(count_, taken_ + depth_); };
    while (changed_.wait(lock, stop, has_room) && !stop.stop_requested()) {
      const int64_t index = started_++;
      lock.unlock();
      std::packaged_task<Item(int64_t)> task(make_);
      task(index);
      lock.lock();
      finished_.emplace(index, task.get_future());
      changed_.notify_all();
    }
  }

  std::function<Item(int64_t)> make_;
  int64_t count_;
  int depth_;
  int64_t started_ = 0;
  int64_t taken_ = 0;
  std::map<int64_t, std::future<Item>> finished_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<std::jthread> workers_;  // last, so that they stop before the rest goes
};

}  // namespace evact
