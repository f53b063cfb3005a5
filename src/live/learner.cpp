#include "learner.h"

#include <algorithm>
#include <csignal>
#include <set>

#include <sys/prctl.h>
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
  // It must not hold on to the camera, which FFmpeg opens without O_CLOEXEC.
  std::vector<int> descriptors;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc/self/fd"))
    descriptors.push_back(static_cast<int>(parse_integer(entry.path().filename().string()).value_or(0)));
  const pid_t child = fork();
  if (child < 0) warn("cannot start learning: " + std::generic_category().message(errno));
  if (child != 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  for (const int descriptor : descriptors) {
    if (descriptor > STDERR_FILENO) close(descriptor);
  }
  execv(arguments.front(), arguments.data());
  _exit(1);
}

}  // namespace

std::vector<std::string> recorded_classes(const fs::path& folder) {
  std::set<std::pair<fs::file_time_type, std::string>> by_age;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name == nothing_name || name.starts_with('.') || !entry.is_directory()) continue;
    const std::vector<Video> videos = find_videos(entry);
    if (videos.empty()) continue;
    fs::file_time_type oldest = fs::file_time_type::max();
    for (const Video& video : videos) oldest = std::min(oldest, fs::last_write_time(video.path));
    by_age.emplace(oldest, name);
  }
  std::vector<std::string> names;
  for (const auto& [time, name] : by_age) names.push_back(name);
  return names;
}

Learner::~Learner() {
  if (!is_busy()) return;
  kill(child_, SIGKILL);
  waitpid(child_, nullptr, 0);
  note("Learning was cut short. The examples are kept, and --resume learns them");
}

void Learner::start() {
  const fs::path folder = fs::absolute(teaching_.folder);
  const size_t classes = recorded_classes(folder).size();
  const bool has_negatives = holds_videos(folder / nothing_name);
  if (teaching_.enrolls ? classes == 0 && !has_negatives : classes < 2) return;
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
