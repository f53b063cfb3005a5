#pragma once

#include "evact/data/dataset.h"

namespace evact {

bool has_video_extension(const fs::path& path);

/// What a folder holds, in natural order, without hidden files and the litter of archivers and file servers.
std::vector<fs::path> list_folder(const fs::path& folder);

/// The image files of a folder, in natural order.
std::vector<fs::path> list_frames(const fs::path& folder);

/// A folder of class folders. One that holds only videos is a single class, named after the folder.
Dataset read_class_folders(const fs::path& folder);

}  // namespace evact
