#include "feature_cache.h"

#include <algorithm>

#include "evact/core/console.h"
#include "evact/core/environment.h"
#include "evact/core/error.h"
#include "evact/core/sha256.h"
#include "evact/core/text.h"
#include "evact/weights/formats.h"

namespace evact {
namespace {

std::string checksum(const std::string& key, const Tensor& features) {
  return Sha256().add(key).add(to_string(features.shape())).add(features.bytes()).hex();
}

}  // namespace

std::unique_ptr<FeatureCache> FeatureCache::from_environment() {
  const std::string text = environment({"EVACT_FEATURE_CACHE_MB"}, "2000");
  const double megabytes = parse_number(text).value_or(-1);
  if (megabytes < 0 || megabytes > 1e9)
    throw Error("EVACT_FEATURE_CACHE_MB is '{}'; set it to a number of megabytes", text);
  if (megabytes == 0) return nullptr;
  return std::make_unique<FeatureCache>(user_cache() / "evact" / "features",
                                        static_cast<uintmax_t>(megabytes * 1e6));
}

std::optional<Tensor> FeatureCache::find(const std::string& key) const {
  try {
    const TensorFile file = read_tensor_file(path_of(key));
    const Tensor& features = file.tensors.at("features");
    if (file.metadata.at("sha256") != checksum(key, features)) return {};
    std::error_code read_only;
    fs::last_write_time(path_of(key), fs::file_time_type::clock::now(), read_only);
    return features;
  } catch (const std::exception&) {
    return {};
  }
}

void FeatureCache::store(const std::string& key, const Tensor& features) {
  if (!writable_) return;
  try {
    write_safetensors(path_of(key), {{{"features", features}}, {{"sha256", checksum(key, features)}}});
    std::error_code gone;  // another process may have made room
    const uintmax_t size = fs::file_size(path_of(key), gone);
    if (bytes_ && !gone) *bytes_ += size;
    if (!bytes_ || *bytes_ > most_bytes_) bytes_ = shrink();
  } catch (const std::exception& error) {
    writable_ = false;
    warn(std::format("features are not cached: {}", error.what()));
  }
}

uintmax_t FeatureCache::shrink() const {
  std::vector<std::tuple<fs::file_time_type, uintmax_t, fs::path>> entries;
  uintmax_t bytes = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    std::error_code gone;
    const uintmax_t size = entry.file_size(gone);
    if (gone || entry.path().filename().string().find(".features") == std::string::npos) continue;
    entries.emplace_back(entry.last_write_time(gone), size, entry.path());
    bytes += size;
  }
  if (bytes <= most_bytes_) return bytes;
  std::ranges::sort(entries);
  // Going a tenth below the limit spares the next stores from listing the folder.
  for (const auto& [used, size, path] : entries) {
    if (bytes <= most_bytes_ / 10 * 9) break;
    fs::remove(path);
    bytes -= size;
  }
  return bytes;
}

}  // namespace evact
