#include "evact/comparison/benchmarks.h"

#include <algorithm>

#include "evact/core/error.h"

namespace evact {
namespace {

/// These and the folders up to two levels below, the nearest first.
std::vector<fs::path> nearby_folders(std::vector<fs::path> folders) {
  size_t next = 0;
  for (int level = 0; level < 2; ++level) {
    for (const size_t end = folders.size(); next < end; ++next) {
      if (!fs::is_directory(folders[next]))
        throw Error("{}: there is no such folder", folders[next].string());
      for (const fs::directory_entry& entry :
           fs::directory_iterator(folders[next], fs::directory_options::skip_permission_denied)) {
        if (std::error_code broken; entry.is_directory(broken)) folders.push_back(entry);
      }
    }
    std::sort(folders.begin() + static_cast<ptrdiff_t>(next), folders.end());
  }
  return folders;
}

/// With `whole_folder`, the list is one of several, which are read together.
Dataset read_official(const std::vector<fs::path>& given, const std::string& list,
                      bool whole_folder = false) {
  const std::vector<fs::path> folders = nearby_folders(given);
  const auto holder =
      std::ranges::find_if(folders, [&](const fs::path& folder) { return fs::exists(folder / list); });
  if (holder == folders.end())
    throw Error("{}: no {} is in or near it; name the folder of the official lists too",
                given.front().string(), list);
  Dataset dataset = read_dataset(whole_folder ? *holder : *holder / list, {.roots = folders});
  if (std::ranges::none_of(dataset.videos, [](const Video& video) { return fs::exists(video.path); })) {
    throw Error("{}: none of its videos is in or near {}; name the folder that holds the class folders too",
                dataset.source, given.front().string());
  }
  return dataset;
}

}  // namespace

DataSources benchmark_sources(const BenchmarkFolders& folders) {
  return {
      .train = [=](const std::string& /*name*/) { return read_official(folders.ucf101, "trainlist01.txt"); },
      .known = [=](const std::string& /*name*/) { return read_official(folders.ucf101, "testlist01.txt"); },
      .unknown =
          [=](const std::string& name) {
            return std::vector{name == "mit" ? read_official(folders.mit, "validationSet.csv")
                                             : read_official(folders.hmdb51, "wave_test_split1.txt", true)};
          },
      .negatives = [](const std::string& /*name*/) { return std::optional<Dataset>(); }};
}

}  // namespace evact
