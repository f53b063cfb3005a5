#pragma once

#include <optional>

#include "evact/core/files.h"
#include "evact/core/tensor.h"

namespace evact {

/// Features on disk, one file for each key. Processes may share it. No fault of it ever stops a command.
class FeatureCache {
 public:
  FeatureCache(fs::path folder, uintmax_t most_bytes) : folder_(std::move(folder)), most_bytes_(most_bytes) {}
  /// The user's cache, or nothing if EVACT_FEATURE_CACHE_MB is 0.
  static std::unique_ptr<FeatureCache> from_environment();

  /// Nothing if the entry is absent or damaged. Threads may call it.
  std::optional<Tensor> find(const std::string& key) const;
  /// Makes room by deleting the entries that were used longest ago.
  void store(const std::string& key, const Tensor& features);

 private:
  fs::path path_of(const std::string& key) const { return folder_ / (key + ".features"); }
  uintmax_t shrink() const;

  fs::path folder_;
  uintmax_t most_bytes_;
  /// Counted at the first store, and again whenever it passes the limit.
  std::optional<uintmax_t> bytes_;
  bool writable_ = true;
};

}  // namespace evact
