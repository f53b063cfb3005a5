#pragma once

#include <sys/types.h>

#include "evact/live/live.h"

namespace evact {

/// The class folder of examples that must come out unknown.
inline const std::string nothing_name = "nothing";

/// The folders in `folder` that hold examples, in the order in which they were begun, without that of
/// nothing.
std::vector<std::string> recorded_classes(const fs::path& folder);

/// Learns from the recorded examples in a process of its own, which can be ended at once, and whose memory
/// goes with it.
class Learner {
 public:
  explicit Learner(const Teaching& teaching) : teaching_(teaching) {}
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;
  ~Learner();

  /// The folder has changed, or has not been looked at yet.
  void ask() { is_asked_ = !teaching_.command.empty(); }
  /// Call it often. Gives each new model once.
  std::optional<Model> poll();
  bool is_busy() const { return child_ > 0; }

 private:
  void start();

  const Teaching& teaching_;
  bool is_asked_ = false;
  pid_t child_ = 0;
};

}  // namespace evact
