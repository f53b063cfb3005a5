#include "result_files.h"

#include <algorithm>
#include <format>

#include "evact/core/csv.h"
#include "evact/core/json.h"
#include "evact/core/sha256.h"
#include "evact/core/text.h"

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

std::string digest_of(const Dataset& dataset) {
  Sha256 digest;
  digest.add(csv_line(dataset.classes));
  for (Video video : dataset.videos) {
    std::error_code is_folder;
    const uintmax_t bytes = fs::file_size(video.path, is_folder);
    const std::string group = video.shared_group();
    video.path = video.path.filename();
    digest.add(csv_line({video.name(), video.label, group, std::to_string(bytes)}));
  }
  return digest.hex();
}

}  // namespace evact
