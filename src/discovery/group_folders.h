#pragma once

#include "evact/discovery/discover.h"

namespace evact {

/// Throws if the request would write among its own videos, or over what it may not replace.
void check_output_folder(const DiscoverRequest& request);

/// Removes the copies of an earlier run, then writes this one's and their list.
void write_group_folders(const Discovery& discovery, const fs::path& folder);

}  // namespace evact
