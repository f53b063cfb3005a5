#include "teacher.h"

#include <algorithm>
#include <cmath>

#include <poll.h>
#include <unistd.h>

#include "evact/core/console.h"
#include "evact/core/error.h"
#include "evact/core/text.h"

namespace evact {
namespace {

constexpr double countdown_seconds = 2;
// Training can cut a clip of over 4 s in two, so one example of each class is enough to start.
constexpr double take_seconds = 4.4;
constexpr size_t keys = 9;

bool can_name_a_folder(const std::string& name) {
  constexpr size_t max_bytes = 200;
  return !name_key(name).empty() && name.size() <= max_bytes && !name.starts_with('.') &&
         name.find('/') == std::string::npos && printable(name) == name;
}

/// Adds the name unless it is there in some spelling, and gives that spelling.
std::string enlist(std::vector<std::string>& names, const std::string& name) {
  if (name_key(name) == nothing_name) return nothing_name;
  const auto found = std::ranges::find(names, name_key(name), name_key);
  return found == names.end() ? names.emplace_back(name) : *found;
}

}  // namespace

Teacher::Teacher(const Teaching& teaching, const std::vector<std::string>& classes, bool reads_input,
                 Board& board)
    : folder_(teaching.folder),
      lock_(folder_),
      reads_input_(reads_input),
      board_(board),
      channel_(board.channels.front()),
      learner_(teaching) {
  std::vector<std::string> recorded = recorded_classes(folder_);
  for (const std::string& name : teaching.classes) {
    if (!can_name_a_folder(name)) throw UsageError("--class {}: that cannot be the name of a folder", name);
    enlist(names_, enlist(recorded, name));
  }
  recorded.insert(recorded.end(), classes.begin(), classes.end());
  for (const std::string& name : recorded) {
    if (can_name_a_folder(name)) enlist(names_, name);
  }
  channel_.reel.keep(take_seconds + 1);
  learner_.ask();
  note(menu());
  if (reads_input) note("Press a key in the window, or type it or any class's name here, and Enter");
}

std::string Teacher::menu(std::string_view separator) const {
  std::vector<std::string> entries;
  for (size_t i = 0; i < std::min(names_.size() + 1, keys); ++i)
    entries.push_back(std::format("{} {}", i + 1, i < names_.size() ? names_[i] : "a new class"));
  return std::format("Record: 0 {}, {}", nothing_name, join(entries, separator));
}

void Teacher::press(char key) {
  if (key < '0' || key > '9') return;
  if (key == '0') return begin(nothing_name);
  const auto position = static_cast<size_t>(key - '1');
  if (position > names_.size()) return note(menu());
  for (size_t number = position + 1; position == names_.size(); ++number)
    enlist(names_, std::format("class_{}", number));
  begin(names_[position]);
}

void Teacher::read_input() {
  pollfd input{STDIN_FILENO, POLLIN};
  // A job in the background would be stopped for reading the terminal.
  const bool is_in_background = isatty(input.fd) == 1 && tcgetpgrp(input.fd) != getpgrp();
  while (reads_input_ && !take_ && !is_in_background && ::poll(&input, 1, 0) > 0) {
    char letter = 0;
    reads_input_ = read(input.fd, &letter, 1) == 1 && typed_.size() < 4096;
    if (letter != '\n') {
      typed_ += letter;
      continue;
    }
    const std::string line(trim(std::exchange(typed_, "")));
    if (line.size() == 1 && parse_integer(line)) {
      press(line.front());
    } else if (can_name_a_folder(line)) {
      begin(enlist(names_, line));
    } else {
      note(line.empty() ? menu() : std::format("'{}' cannot be the name of a folder", line));
    }
  }
}

void Teacher::begin(const std::string& name) {
  if (take_) return;
  const Status status = channel_.status.copy();
  if (status.signal != Status::present) return warn("there is no signal to record");
  take_ = {name, channel_.reel.latest().time + countdown_seconds, status.counters.signal_losses};
  note(std::format("Recording '{}' in {} s, for {} s", name, countdown_seconds, take_seconds));
}

/// Gives the banner.
std::string Teacher::go_on(const Take& take) {
  const double elapsed = channel_.reel.latest().time - take.start;
  if (channel_.status.lock()->counters.signal_losses != take.signal_losses) {
    warn("the signal was lost, so the example is not kept");
  } else if (elapsed < 0) {
    return std::format("Get ready for {}: {}", take.name, std::ceil(-elapsed));
  } else if (elapsed < take_seconds) {
    return std::format("Recording {}: {}", take.name, std::ceil(take_seconds - elapsed));
  } else if (auto pictures = channel_.reel.between(take.start, take.start + take_seconds);
             !pictures.empty()) {
    saving_ = std::async(std::launch::async, [folder = folder_ / take.name, pictures = std::move(pictures)] {
      const fs::path path = name_clip(folder, "example");
      write_clip(path, pictures);
      note("Saved " + path.string());
    });
  }
  take_.reset();
  return "";
}

std::optional<Model> Teacher::poll() {
  if (channel_.status.lock()->signal == Status::present) read_input();
  // The left-to-right mark keeps an Arabic or Hebrew name from drawing the next key into itself.
  const std::string idle = (learner_.is_busy() ? "Learning. " : "") + menu("\u200e, ");
  const std::string banner = take_ ? go_on(*take_) : idle;
  *board_.banner.lock() = banner;
  try {
    if (saving_.valid() && saving_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
      saving_.get();
      learner_.ask();
    }
    return learner_.poll();
  } catch (const std::runtime_error& error) {
    warn(error.what());
    return {};
  }
}

}  // namespace evact
