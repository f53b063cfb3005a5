#pragma once

#include <future>
#include <map>

#include "board.h"

namespace evact {

/// Saves what came out unknown as clips of a few seconds, unless nothing moves in it. When the folder's clips
/// outgrow the budget, the oldest go. Files under other names are never touched.
class UnknownClips {
 public:
  UnknownClips(const fs::path& folder, uintmax_t budget_bytes, Board& board);

  /// Takes an event that has ended, or the one that goes on, as often as it grows.
  void observe(size_t source, const Event& event, bool has_ended);

 private:
  void save(size_t source, const std::vector<Picture>& pictures);
  void trim();

  fs::path folder_;
  FolderLock lock_;
  uintmax_t budget_;
  Board& board_;
  /// For each source, the time up to which its footage has been dealt with.
  std::map<size_t, double> done_;
  /// Ours, oldest first, with their bytes.
  std::deque<std::pair<fs::path, uintmax_t>> clips_;
  uintmax_t bytes_ = 0;
  bool has_failed_ = false;
  std::future<void> saving_;  // last, so that it is waited for before the rest goes
};

}  // namespace evact
