#include "evact/data/dataset.h"

#include <algorithm>
#include <climits>
#include <regex>

#include "evact/core/csv.h"
#include "evact/core/error.h"
#include "evact/core/text.h"
#include "evact/data/classes.h"
#include "folders.h"
#include "lists.h"

namespace evact {
namespace {

/// The benchmarks cut several clips from one source video, and say so in the file name.
std::string implied_group(const fs::path& path) {
  static const std::regex ucf101(R"((v_\w+_g\d\d)_c\d\d(\.\w+)?)");
  static const std::regex hmdb51(R"((.+)_[fhul]_(cm|nm)_np\d_[a-z]{2}_(goo|med|bad)_\d+(\.\w+)?)");
  const std::string name = path.filename().string().substr(0, NAME_MAX);
  std::smatch parts;
  if (std::regex_match(name, parts, ucf101) || std::regex_match(name, parts, hmdb51)) return parts[1];
  return fs::absolute(path).lexically_normal();
}

Dataset read_any(const fs::path& path, const DatasetOptions& options) {
  if (auto splits = read_hmdb_splits(path, options)) return std::move(*splits);
  if (fs::is_directory(path)) return read_class_folders(path);
  if (has_video_extension(path)) {
    throw Error("{} is a single video; give a folder of class folders, or a list", path.string());
  }
  return read_list(path, options);
}

std::string frames_text(int frames) { return frames > 0 ? std::to_string(frames) : ""; }

}  // namespace

std::string Video::name() const {
  if (start || end) return std::format("{}#t={},{}", path.string(), number_text(start), number_text(end));
  return frame_offset > 0 ? std::format("{}#frame={}", path.string(), frame_offset) : path.string();
}

std::string Video::shared_group() const {
  return group == fs::absolute(path).lexically_normal() ? "" : group;
}

std::vector<int> Dataset::labels() const {
  ClassIndex index(classes);
  std::vector<int> result;
  result.reserve(videos.size());
  for (const Video& video : videos) result.push_back(index.add(video.label));
  return result;
}

std::vector<int> Dataset::class_sizes() const {
  std::vector<int> sizes(classes.size());
  for (const int label : labels()) ++sizes.at(label);
  return sizes;
}

void Dataset::exclude(const std::vector<std::string>& names) {
  const ClassIndex excluded(names);
  std::erase_if(classes, [&](const std::string& name) { return excluded.find(name).has_value(); });
  std::erase_if(videos, [&](const Video& video) { return excluded.find(video.label).has_value(); });
}

Dataset read_dataset(const fs::path& path, const DatasetOptions& options) {
  Dataset dataset = read_any(path, options);
  dataset.source = path;
  if (dataset.videos.empty()) {
    throw Error("{}: no videos found; give a folder with a folder of videos for each class, or a list",
                path.string());
  }
  const bool ordered = !dataset.classes.empty();
  ClassIndex classes(dataset.classes);
  for (Video& video : dataset.videos) {
    const int label = classes.add(video.label);
    video.label = classes.names()[label];
    if (video.group.empty()) video.group = implied_group(video.path);
  }
  dataset.classes = classes.names();
  if (!ordered) std::ranges::sort(dataset.classes, natural_less);
  return dataset;
}

bool is_list(const fs::path& path) {
  const std::string extension = lower(path.extension().string());
  return !fs::is_directory(path) &&
         (extension == ".txt" || extension == ".csv" || extension == ".tsv" || extension == ".list");
}

void check_no_class_is_empty(const Dataset& dataset, std::string_view videos) {
  const std::vector<int> sizes = dataset.class_sizes();
  if (const auto empty = std::ranges::find(sizes, 0); empty != sizes.end()) {
    throw Error("{}: the class '{}' has no {}; add some, or leave it out with --exclude", dataset.source,
                dataset.classes[empty - sizes.begin()], videos);
  }
}

Dataset read_footage(const fs::path& path, DatasetOptions options) {
  options.labelled = false;
  Dataset footage{.source = path,
                  .videos = is_list(path) ? read_dataset(path, options).videos : find_videos(path)};
  if (footage.videos.empty()) throw Error("{}: no videos found in this folder", path.string());
  for (Video& video : footage.videos) {
    video.label.clear();
    if (video.group.empty()) video.group = implied_group(video.path);
  }
  return footage;
}

std::string to_csv(const Dataset& dataset) {
  std::string text = csv_line({"video", dataset.has_values() ? "value" : "label", "start", "end", "group",
                               "frame_offset", "frame_count"});
  for (const Video& video : dataset.videos) {
    const std::string path = fs::absolute(video.path).lexically_normal();
    text += csv_line({path, video.value ? number_text(video.value) : video.label, number_text(video.start),
                      number_text(video.end), video.shared_group(), frames_text(video.frame_offset),
                      frames_text(video.frame_count)});
  }
  return text;
}

}  // namespace evact
