#pragma once

#include "evact/recognition/recogniser.h"

namespace evact {

struct DiscoverRequest {
  std::vector<Video> videos;
  Compute compute;
  fs::path folder;
  bool overwrite = false;
};

struct DiscoveredGroup {
  /// Of its folder.
  std::string name;
  /// The most typical first.
  std::vector<Video> videos;
};

struct Discovery {
  /// The largest first.
  std::vector<DiscoveredGroup> groups;
  /// Rejected, and like no other.
  std::vector<Video> ungrouped;
  int accepted = 0;
  int unreadable = 0;
};

inline const fs::path contact_sheet_name = "contact_sheet.jpg";

/// Groups the videos that the model rejects, and writes copies of them in class folders, a list and a contact
/// sheet. The originals are only read.
Discovery discover(const Model& model, const DiscoverRequest& request);

}  // namespace evact
