#include "evact/core/console.h"

#include <algorithm>
#include <format>
#include <iostream>
#include <mutex>

#include <indicators/progress_bar.hpp>
#include <unistd.h>

namespace evact {
namespace {

std::mutex stderr_mutex;

bool on_terminal() { return isatty(STDERR_FILENO) == 1; }

std::string_view erase_line() { return on_terminal() ? "\r\033[K" : ""; }

void draw_bar(const std::string& title, size_t percent, const std::string& status) {
  namespace option = indicators::option;
  indicators::ProgressBar bar{option::BarWidth{20}, option::PrefixText{title + " "},
                              option::PostfixText{status}, option::Stream{std::cerr}};
  const std::scoped_lock lock(stderr_mutex);
  // Wrapping is off while drawing, so that a narrow terminal cuts the bar and does not scroll.
  std::cerr << erase_line() << "\033[?7l";
  bar.set_progress(std::min<size_t>(percent, 99));  // at 100 the library would end the line
  std::cerr << "\033[?7h";
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(result, [](unsigned char letter) { return letter < ' ' || letter == 0x7F; }, '?');
  return result;
}

void note(std::string_view message) {
  const std::scoped_lock lock(stderr_mutex);
  std::cerr << erase_line() << printable(message) << '\n';
}

void warn(std::string_view message) { note("warning: " + std::string(message)); }

std::string format_duration(double seconds) {
  const auto whole = static_cast<int64_t>(std::ceil(seconds));
  if (whole < 60) return std::format("{} s", whole);
  if (whole < 3600) return std::format("{} min {:02} s", whole / 60, whole % 60);
  return std::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

Progress::Progress(std::string title, int64_t total, int64_t done)
    : title_(std::move(title)), total_(total), first_(done) {}

Progress::~Progress() { std::cerr << erase_line(); }

void Progress::update(int64_t done, std::string_view detail) {
  using namespace std::chrono_literals;
  const auto now = Clock::now();
  if (done <= first_ || total_ <= 0 || now - shown_ < (on_terminal() ? 100ms : 30s)) return;
  shown_ = now;
  const double elapsed = std::chrono::duration<double>(now - started_).count();
  const double left = elapsed * static_cast<double>(total_ - done) / static_cast<double>(done - first_);
  const int64_t percent = 100 * done / total_;
  const std::string status =
      std::format("{}%, {} left{}{}", percent, format_duration(left), detail.empty() ? "" : ", ", detail);
  if (on_terminal()) {
    draw_bar(title_, percent, status);
  } else {
    note(title_ + ": " + status);
  }
}

}  // namespace evact
