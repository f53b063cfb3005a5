#include "unknown_clips.h"

#include <algorithm>
#include <regex>

#include <opencv2/imgproc.hpp>

#include "evact/core/console.h"
#include "evact/core/error.h"

namespace evact {
namespace {

constexpr double clip_seconds = 4;
constexpr double shortest_clip_seconds = 1.5;
// The end of an event that goes on may yet be moved back by about this much.
constexpr double unsettled_seconds = 2;

/// Averaging over cells takes out the sensor's noise, and taking off the mean a change of exposure.
bool shows_motion(const std::vector<Picture>& pictures) {
  constexpr int cells_across = 40;
  constexpr double least_levels = 10;
  constexpr size_t stride = 4;
  int pairs = 0;
  int moving = 0;
  cv::Mat previous;
  for (size_t i = 0; i < pictures.size(); i += stride) {
    cv::Mat cells;
    cv::resize(pictures[i].pixels, cells, {cells_across, cells_across}, 0, 0, cv::INTER_AREA);
    cells.convertTo(cells, CV_32F);
    cells -= cv::mean(cells);
    if (!previous.empty()) {
      ++pairs;
      moving += cv::norm(cells, previous, cv::NORM_INF) > least_levels ? 1 : 0;
    }
    previous = cells;
  }
  return 4 * moving > pairs;
}

}  // namespace

UnknownClips::UnknownClips(const fs::path& folder, uintmax_t budget_bytes, Board& board)
    : folder_(folder), lock_(folder), budget_(budget_bytes), board_(board) {
  for (Channel& channel : board.channels) channel.reel.keep(clip_seconds + 2 * unsettled_seconds);
  const std::regex ours(R"(unknown_source\d+_\d{8}-\d{6}(_\d+)?\.mp4)");
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!entry.is_regular_file() || !std::regex_match(entry.path().filename().string(), ours)) continue;
    clips_.emplace_back(entry.path(), entry.file_size());
    bytes_ += entry.file_size();
  }
  std::ranges::sort(clips_, {}, [](const auto& clip) { return fs::last_write_time(clip.first); });
  if (bytes_ > budget_) {
    throw Error("{}: its clips already take {:.1f} MB; move them away, or raise --budget", folder.string(),
                static_cast<double>(bytes_) / 1e6);
  }
}

void UnknownClips::observe(size_t source, const Event& event, bool has_ended) {
  if (event.status != Event::unknown) return;
  double& start = done_[source];
  start = std::max(start, event.start);
  const double settled = has_ended ? event.end : event.end - unsettled_seconds;
  while (settled - start >= (has_ended ? shortest_clip_seconds : clip_seconds)) {
    const double end = std::min(settled, start + clip_seconds);
    std::vector<Picture> pictures = board_.channels[source].reel.between(std::exchange(start, end), end);
    if (pictures.size() < 2 || pictures.back().time - pictures.front().time < 1) continue;
    if (saving_.valid()) saving_.get();
    saving_ = std::async(std::launch::async, &UnknownClips::save, this, source, std::move(pictures));
  }
}

void UnknownClips::save(size_t source, const std::vector<Picture>& pictures) {
  if (!shows_motion(pictures)) return;
  // Labelling goes on if the disk is full, and so does saving once there is room.
  try {
    const fs::path path = name_clip(folder_, std::format("unknown_source{}", source + 1));
    write_clip(path, pictures);
    bytes_ += clips_.emplace_back(path, fs::file_size(path)).second;
    trim();
    has_failed_ = false;
  } catch (const std::runtime_error& error) {
    if (!std::exchange(has_failed_, true)) warn(error.what());
  }
}

void UnknownClips::trim() {
  if (bytes_ <= budget_) return;
  // Clips that were moved away no longer count.
  std::erase_if(clips_, [&](const auto& clip) {
    const bool is_gone = !fs::exists(clip.first);
    if (is_gone) bytes_ -= clip.second;
    return is_gone;
  });
  for (; bytes_ > budget_; clips_.pop_front()) {
    fs::remove(clips_.front().first);
    bytes_ -= clips_.front().second;
  }
}

}  // namespace evact
