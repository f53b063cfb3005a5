#pragma once

#include "evact/data/loader.h"

namespace evact {

/// A video that repeats an earlier one.
struct Repeat {
  enum Kind {
    /// The same bytes, and the same part of them.
    identical,
    /// The same pictures, as after encoding or scaling again.
    alike,
    /// Parts of one recording that have some time in common.
    overlapping,
    /// Other footage of the same group.
    same_group,
  };
  Video video;
  Video earlier;
  Kind kind = identical;
};

struct Inspection {
  std::vector<Unreadable> unreadable;
  /// Within one data set.
  std::vector<Repeat> duplicates;
  /// Between two. A model that trains on one of them would be flattered by the other.
  std::vector<Repeat> shared;
};

/// Opens every video of the splits of a data set.
Inspection inspect(const std::vector<Dataset>& splits, const ClipLoader& loader, int threads);

/// Video::name, alike however the path is written and through whatever links.
std::string canonical_name(Video video);

}  // namespace evact
