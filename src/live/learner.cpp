#include "learner.h"

#include <algorithm>
#include <csignal>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "evact/core/console.h"
#include "evact/core/error.h"
#include "evact/core/text.h"
#include "evact/data/dataset.h"

namespace evact {
namespace {

bool holds_videos(const fs::path& folder) { return fs::is_directory(folder) && !find_videos(folder).empty(); }

/// Its output goes to stderr, since stdout is for labels.
pid_t spawn(std::vector<std::string> command) {
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  // It must not hold on to the camera. FFmpeg opens that without O_CLOEXEC.
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc/self/fd")) {
    const auto descriptor = static_cast<int>(parse_integer(entry.path().filename().string()).value_or(0));
    if (descriptor > STDERR_FILENO) posix_spawn_file_actions_addclose(&files, descriptor);
  }
  pid_t child = 0;
  const int code = posix_spawn(&child, arguments.front(), &files, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (code != 0) warn("cannot start learning: " + std::generic_category().message(code));
  return child;
}

}  // namespace

std::vector<std::string> recorded_classes(const fs::path& folder) {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name != nothing_name && !name.starts_with('.') && holds_videos(entry)) names.push_back(name);
  }
  std::ranges::sort(names, natural_less);
  return names;
}

Learner::~Learner() {
  if (!is_busy()) return;
  kill(child_, SIGKILL);
  waitpid(child_, nullptr, 0);
  note("Learning was cut short. The examples are kept, and are learned at the next start");
}

void Learner::start() {
  const fs::path folder = fs::absolute(teaching_.folder);
  const size_t classes = recorded_classes(folder).size();
  const bool has_negatives = holds_videos(folder / nothing_name);
  if (has_base_model_ ? classes == 0 && !has_negatives : classes < 2) return;
  std::vector<std::string> command = teaching_.command;
  if (classes > 0) command.push_back(folder);
  if (classes > 0 && has_negatives) command.insert(command.end(), {"--exclude", nothing_name});
  if (has_negatives) command.insert(command.end(), {"--negatives", folder / nothing_name});
  child_ = spawn(std::move(command));
}

std::optional<Model> Learner::poll() {
  if (!is_busy()) {
    if (std::exchange(is_asked_, false)) start();
    return {};
  }
  int status = 0;
  if (waitpid(child_, &status, WNOHANG) == 0) return {};
  child_ = 0;
  if (status == 0) return load_model(teaching_.learned);
  warn("learning failed; the examples are kept");
  return {};
}

}  // namespace evact
