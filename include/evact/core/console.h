#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace evact {

/// Writes a line to stderr, above any progress bar.
void note(std::string_view message);
void warn(std::string_view message);

/// Text with its control characters replaced, so that a file name cannot steer the terminal.
std::string printable(std::string_view text);

/// "45 s", "3 min 20 s" or "2 h 05 min".
std::string format_duration(double seconds);

/// A bar with the time left on stderr. Where that is not a terminal, it writes a line now and then.
class Progress {
 public:
  /// `done` is the work that was finished earlier, which says nothing about the speed.
  Progress(std::string title, int64_t total, int64_t done = 0);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void update(int64_t done, std::string_view detail = "");

 private:
  using Clock = std::chrono::steady_clock;

  std::string title_;
  int64_t total_;
  int64_t first_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point shown_ = started_;
};

}  // namespace evact
