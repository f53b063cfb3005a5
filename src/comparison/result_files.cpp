#include "result_files.h"

#include <algorithm>
#include <format>
#include <fstream>

#include "evact/core/csv.h"
#include "evact/core/json.h"
#include "evact/core/sha256.h"
#include "evact/core/text.h"
#include "evact/recognition/model.h"

namespace evact {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cost, train_seconds, decide_ms, megabytes, backbones)

ResultFile::ResultFile(const fs::path& folder, const std::string& protocol, const std::string& method,
                       int64_t seed)
    : scores_(folder / scores_folder / file_name_for(protocol) /
              std::format("{}-{}.csv", file_name_for(method), seed)),
      facts_(fs::path(scores_).replace_extension(".json")) {}

bool ResultFile::holds(const std::string& digest) const {
  if (!fs::exists(scores_) || !fs::exists(facts_)) return false;
  const auto facts = nlohmann::json::parse(read_text(facts_), nullptr, /*allow_exceptions=*/false);
  return facts.is_object() && facts.value("digest", "") == digest;
}

void ResultFile::write(const Result& result, const std::string& digest) const {
  // In this order, no interruption leaves new scores beside old facts.
  fs::remove(facts_);
  write_file(scores_, to_csv(result.scores));
  const nlohmann::json facts{{"digest", digest},
                             {"threshold", result.threshold},
                             {"cost", result.cost},
                             {"left_out", result.left_out}};
  write_file(facts_, json_text(facts, 2) + "\n");
}

Result ResultFile::read() const {
  const auto facts = nlohmann::json::parse(read_text(facts_));
  return {read_scores(scores_), facts.at("threshold"), facts.at("cost"), facts.at("left_out")};
}

std::string file_name_for(const std::string& name) {
  std::string plain = lower(name);
  std::ranges::replace_if(
      plain, [](unsigned char letter) { return letter < 128 && std::isalnum(letter) == 0; }, '-');
  return plain;
}

std::string digest_of(const fs::path& path) {
  Sha256 digest;
  std::error_code absent;
  if (fs::is_directory(path, absent)) {
    std::map<std::string, uintmax_t> files;
    for (const fs::directory_entry& entry : fs::directory_iterator(path, absent))
      files[entry.path().filename()] = entry.file_size(absent);
    for (const auto& [name, bytes] : files) digest.add(std::format("{} {}\n", name, bytes));
    if (!files.empty()) digest.add(digest_of(path / std::next(files.begin(), std::ssize(files) / 2)->first));
  } else if (const uintmax_t bytes = fs::file_size(path, absent); !absent) {
    // Reading all of a benchmark again would take as long as scoring it.
    std::string middle(std::min<uintmax_t>(bytes, 1 << 16), 0);
    std::ifstream(path, std::ios::binary)
        .seekg(static_cast<std::streamoff>((bytes - middle.size()) / 2))
        .read(middle.data(), std::ssize(middle));
    digest.add(std::to_string(bytes)).add(middle);
  }
  return digest.hex();
}

std::string digest_of(const Dataset& dataset) {
  Sha256 digest;
  digest.add(csv_line(dataset.classes));
  for (Video video : dataset.videos) {
    digest.add(digest_of(video.path));
    const std::string group = video.shared_group();
    video.path = video.path.filename();
    digest.add(csv_line({video.name(), video.label, group, std::to_string(video.frame_count)}));
  }
  return digest.hex();
}

std::string digest_of_start(const Config& config) {
  const fs::path path = config.init;
  std::error_code absent;
  return digest_of(fs::is_directory(path, absent) ? path / model_file_name : path);
}

}  // namespace evact
