#include "group_folders.h"

#include <algorithm>
#include <regex>
#include <set>

#include "evact/core/csv.h"
#include "evact/core/error.h"
#include "evact/core/text.h"

namespace evact {
namespace {

const fs::path list_name = "groups.csv";

bool lies_within(const fs::path& path, const fs::path& folder) {
  const fs::path relative = fs::weakly_canonical(path).lexically_relative(fs::weakly_canonical(folder));
  return !relative.empty() && *relative.begin() != "..";
}

bool is_group_name(const fs::path& name) {
  static const std::regex form(R"(group_\d{1,9})");
  return std::regex_match(name.string(), form);
}

bool is_copy_of(const fs::path& copy, const fs::path& original) {
  if (fs::is_regular_file(copy))
    return fs::is_regular_file(original) && !fs::equivalent(copy, original) &&
           MappedFile(copy).bytes() == MappedFile(original).bytes();
  return fs::is_directory(copy) &&
         std::ranges::all_of(fs::directory_iterator(copy), [&](const fs::path& entry) {
           return is_copy_of(entry, original / entry.filename());
         });
}

/// The copies that the folder's list names, and that still equal their originals. Only these are ever
/// deleted.
std::set<fs::path> spare_copies(const fs::path& folder) {
  std::set<fs::path> copies;
  if (!fs::exists(folder / list_name)) return copies;
  const auto table =
      CsvTable::find(read_text(folder / list_name), {"video", "label", "copy"}, folder / list_name);
  if (!table) return copies;
  for (const CsvRow& row : table->rows()) {
    const fs::path copy = table->text(row, "copy");
    if (!copy.empty() && is_copy_of(folder / copy, table->text(row, "video"))) copies.insert(folder / copy);
  }
  return copies;
}

std::vector<fs::path> group_folders(const fs::path& folder) {
  std::vector<fs::path> folders;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (is_group_name(entry.path().filename())) folders.push_back(entry.path());
  }
  return folders;
}

/// Videos from several folders may have one name.
fs::path free_name(const fs::path& folder, const Video& video, std::set<fs::path>& taken) {
  const fs::path original = (fs::absolute(video.path) / "").lexically_normal().parent_path().filename();
  fs::path name = folder / original;
  for (int number = 2; !taken.insert(lower(name.string())).second; ++number) {
    name = folder / std::format("{}_{}{}", original.stem().string(), number, original.extension().string());
  }
  return name;
}

}  // namespace

void check_output_folder(const DiscoverRequest& request) {
  const fs::path& folder = request.folder;
  for (const Video& video : request.videos) {
    if (video.start || video.end || video.frame_offset > 0)
      throw Error(
          "{} is a part of a recording, and discover copies whole files; cut it into a file of its own",
          video.name());
    if (lies_within(video.path, folder) || lies_within(folder, video.path)) {
      throw Error("{} and --out {} lie within one another; choose a folder apart from the videos",
                  video.name(), folder.string());
    }
  }
  if (!fs::exists(folder)) return;
  for (const fs::path& name : {list_name, contact_sheet_name})
    check_replaceable(folder / name, request.overwrite);
  const std::set<fs::path> copies = spare_copies(folder);
  for (const fs::path& group : group_folders(folder)) {
    check_replaceable(group, request.overwrite);
    for (const fs::directory_entry& entry : fs::directory_iterator(group)) {
      if (copies.contains(entry.path())) continue;
      throw Error(
          "{} may be the only copy of its footage, so it is not deleted; move it, or choose another folder",
          entry.path().string());
    }
  }
}

void write_group_folders(const Discovery& discovery, const fs::path& folder) {
  for (const fs::path& group : group_folders(folder)) fs::remove_all(group);

  std::string list = csv_line({"video", "label", "copy"});
  std::vector<std::pair<fs::path, fs::path>> copies;
  std::set<fs::path> taken;
  for (const auto& [name, videos] : discovery.groups) {
    for (const Video& video : videos) {
      const fs::path& copy = copies.emplace_back(video.path, free_name(name, video, taken)).second;
      list += csv_line({fs::absolute(video.path).lexically_normal(), name, copy});
    }
  }
  for (const Video& video : discovery.ungrouped)
    list += csv_line({fs::absolute(video.path).lexically_normal(), "", ""});
  // The list comes first, so that --overwrite knows what a run that was cut short has left.
  write_file(folder / list_name, list);
  for (const auto& [original, copy] : copies) {
    fs::create_directories(folder / copy.parent_path());
    fs::copy(original, folder / copy, fs::copy_options::recursive);
  }
}

}  // namespace evact
