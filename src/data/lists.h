#pragma once

#include "evact/data/dataset.h"

namespace evact {

/// A CSV with a header, or a list of UCF-101, Moments in Time or MMAction2.
Dataset read_list(const fs::path& path, const DatasetOptions& options);

/// HMDB-51's CLASS_test_splitN.txt, or a folder of such files. Nothing if `path` is neither.
std::optional<Dataset> read_hmdb_splits(const fs::path& path, const DatasetOptions& options);

}  // namespace evact
