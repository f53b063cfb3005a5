#include "folders.h"

#include <algorithm>
#include <functional>
#include <set>

#include "evact/core/console.h"
#include "evact/core/error.h"
#include "evact/core/text.h"

namespace evact {
namespace {

constexpr int max_depth = 16;  // ends a cycle of links

bool has_image_extension(const fs::path& path) {
  static const std::set<std::string> extensions{".bmp", ".jpeg", ".jpg",  ".png",
                                                ".ppm", ".tif",  ".tiff", ".webp"};
  return extensions.contains(lower(path.extension().string()));
}

bool is_folder(const fs::path& path) {
  std::error_code broken_link;
  return fs::is_directory(path, broken_link);
}

/// What cameras, editors and people leave beside videos.
bool is_sidecar(const fs::path& path) {
  static const std::set<std::string> extensions{
      ".aae", ".csv", ".db",  ".doc", ".docx", ".html", ".ini",  ".json", ".lrv", ".md",   ".mp3", ".nfo",
      ".pdf", ".srt", ".thm", ".txt", ".vtt",  ".wav",  ".xlsx", ".xml",  ".xmp", ".yaml", ".yml"};
  return has_image_extension(path) || extensions.contains(lower(path.extension().string()));
}

/// A lone image, or images beside videos or among more folders, are thumbnails and not frames.
bool is_frame_folder(const std::vector<fs::path>& entries) {
  const auto images = std::ranges::count_if(entries, has_image_extension);
  return images > 1 && std::ranges::none_of(entries, has_video_extension) &&
         images > std::ranges::count_if(entries, is_folder);
}

bool is_run_folder(const fs::path& path) {
  std::error_code absent;
  return fs::exists(path / "checkpoint.safetensors", absent) ||
         fs::exists(path / "model.safetensors", absent);
}

bool names_a_split(const fs::path& folder) {
  static const std::set<std::string> names{"test", "testing", "train",     "training",
                                           "val",  "valid",   "validation"};
  return names.contains(lower(folder.filename().string()));
}

/// None unless there are several: a lone "test" may be a class.
std::vector<fs::path> splits_among(std::vector<fs::path> entries) {
  std::erase_if(entries, [](const fs::path& entry) { return !names_a_split(entry) || !is_folder(entry); });
  return entries.size() > 1 ? entries : std::vector<fs::path>();
}

void collect_videos(const fs::path& folder, int depth, bool allow_frames, std::vector<Video>& videos) {
  if (depth > max_depth)
    throw Error("{}: folders nest deeper than {}; is there a cycle of links?", folder.string(), max_depth);
  const std::vector<fs::path> entries = list_folder(folder);
  if (allow_frames && is_frame_folder(entries)) return videos.push_back({.path = folder});
  std::vector<fs::path> passed_over;
  for (const fs::path& entry : entries) {
    if (is_folder(entry)) {
      const bool thumbnails = lower(entry.filename().string()).starts_with("thumb") &&
                              std::ranges::any_of(entries, has_video_extension);
      collect_videos(entry, depth + 1, !thumbnails, videos);
    } else if (has_video_extension(entry)) {
      videos.push_back({.path = entry});
    } else if (!is_sidecar(entry) || (allow_frames && entries.size() == 1 && has_image_extension(entry))) {
      passed_over.push_back(entry);
    }
  }
  if (passed_over.empty()) return;
  warn(std::format("passed over {}{}, not named like a video; a CSV can list any file",
                   passed_over.front().string(),
                   passed_over.size() > 1 ? std::format(" and {} more", passed_over.size() - 1) : ""));
}

}  // namespace

bool has_video_extension(const fs::path& path) {
  static const std::set<std::string> extensions{
      ".264", ".265",  ".3g2",  ".3gp",  ".asf",  ".avi", ".dav",  ".divx", ".dv",  ".f4v",   ".flv",
      ".gif", ".h264", ".h265", ".hevc", ".ivf",  ".m2t", ".m2ts", ".m2v",  ".m4v", ".mjpeg", ".mjpg",
      ".mkv", ".mod",  ".mov",  ".mp4",  ".mpeg", ".mpg", ".mts",  ".mxf",  ".nut", ".ogv",   ".qt",
      ".rm",  ".rmvb", ".ts",   ".vob",  ".webm", ".wmv", ".wtv",  ".y4m"};
  return extensions.contains(lower(path.extension().string()));
}

std::vector<fs::path> list_folder(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> entries;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('.') && name != "__MACOSX" && name != "@eaDir" &&
        !(is_folder(entry) && is_run_folder(entry)))
      entries.push_back(entry.path());
  }
  if (error) throw Error("{}: {}", folder.string(), error.message());
  std::ranges::sort(entries, natural_less,
                    [](const fs::path& path) -> const std::string& { return path.native(); });
  return entries;
}

std::vector<fs::path> list_frames(const fs::path& folder) {
  std::vector<fs::path> frames = list_folder(folder);
  std::erase_if(frames, std::not_fn(has_image_extension));
  // MMAction2 keeps optical flow (flow_x_00001.jpg) beside the pictures (img_00001.jpg).
  const auto is_picture = [](const fs::path& path) { return path.filename().string().starts_with("img_"); };
  if (std::ranges::any_of(frames, is_picture)) std::erase_if(frames, std::not_fn(is_picture));
  return frames;
}

std::vector<fs::path> find_splits(const fs::path& path) {
  if (!is_folder(path)) return {path};
  const std::vector<fs::path> splits = splits_among(list_folder(path));
  return splits.empty() ? std::vector{path} : splits;
}

std::vector<Video> find_videos(const fs::path& path) {
  if (!is_folder(path)) return {{.path = path}};
  std::vector<Video> videos;
  collect_videos(path, 0, true, videos);
  return videos;
}

Dataset read_class_folders(const fs::path& folder) {
  std::vector<fs::path> class_folders = list_folder(folder);
  const auto loose = std::ranges::find_if(
      class_folders, [](const fs::path& entry) { return has_video_extension(entry) && !is_folder(entry); });
  if (loose != class_folders.end() && std::ranges::any_of(class_folders, is_folder)) {
    throw Error("{} lies beside the class folders and so has no class; move it into one, or away",
                loose->string());
  }
  std::erase_if(class_folders, std::not_fn(is_folder));
  if (!splits_among(class_folders).empty()) {
    throw Error("{0} holds the splits of a data set and not classes; give one of them, such as {0}/train",
                folder.string());
  }
  if (class_folders.empty()) class_folders = {folder};

  Dataset dataset;
  for (const fs::path& class_folder : class_folders) {
    const fs::path named = class_folder == folder ? fs::canonical(folder) : class_folder;
    std::vector<Video> videos;
    collect_videos(class_folder, 0, false, videos);
    dataset.classes.push_back(named.filename());
    for (Video& video : videos) {
      video.label = dataset.classes.back();
      dataset.videos.push_back(std::move(video));
    }
  }
  return dataset;
}

}  // namespace evact
