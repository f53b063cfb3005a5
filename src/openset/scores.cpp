#include "evact/openset/scores.h"

#include <algorithm>

#include <magic_enum/magic_enum.hpp>

#include "evact/core/csv.h"
#include "evact/core/error.h"
#include "evact/core/text.h"

namespace evact {
namespace {

constexpr std::array part_names{"total_uncertainty", "aleatoric_uncertainty", "epistemic_uncertainty"};

Score parse_score(const CsvTable& table, const CsvRow& row) {
  const std::string split = table.text(row, "split");
  const auto role = magic_enum::enum_cast<Role>(split, magic_enum::case_insensitive);
  if (!role)
    throw Error("{}: the split is '{}'; write train, calibration, known or unknown", table.place(row), split);
  const auto uncertainty = table.number(row, "uncertainty");
  if (!uncertainty)
    throw Error("{}: the column 'uncertainty' is empty; fill it in or remove the row", table.place(row));
  const auto class_name = [&](const char* column) {
    return role == Role::known ? table.required_text(row, column) : table.text(row, column);
  };
  return {.video = table.text(row, "video"),
          .split = *role,
          .label = class_name("label"),
          .predicted = class_name("predicted"),
          .confidence = table.number(row, "confidence"),
          .uncertainty = *uncertainty,
          .source = table.text(row, "source"),
          .group = table.text(row, "group"),
          .label_rank = table.number(row, "label_rank"),
          .label_probability = table.number(row, "label_probability"),
          .brier = table.number(row, "brier")};
}

}  // namespace

std::vector<std::pair<std::string, double>> named_parts(const Decomposition& parts) {
  std::vector<std::pair<std::string, double>> named;
  for (size_t i = 0; const std::optional<double>& part : {parts.total, parts.aleatoric, parts.epistemic}) {
    if (part) named.emplace_back(part_names[i], *part);
    ++i;
  }
  return named;
}

Score make_score(const Opinion& opinion, const std::vector<std::string>& classes, const std::string& label) {
  Score score{.label = label,
              .predicted = classes[opinion.best()],
              .confidence = opinion.confidence(),
              .uncertainty = opinion.uncertainty,
              .parts = opinion.parts};
  const auto truth = std::ranges::find(classes, label) - classes.begin();
  if (truth == std::ssize(classes)) return score;
  score.label_rank = std::ranges::find(opinion.ranking, truth) - opinion.ranking.begin() + 1;
  score.label_probability = opinion.probabilities[truth];
  double brier = 1 - 2 * opinion.probabilities[truth];
  for (const double probability : opinion.probabilities) brier += probability * probability;
  score.brier = brier;
  return score;
}

std::string describe_decision(const std::optional<std::string>& label, const std::string& guess,
                              double confidence, double uncertainty) {
  return std::format("{} ({}confidence {:.2f}, uncertainty {:.3g})", label.value_or("unknown"),
                     label == guess ? "" : "best guess " + guess + ", ", confidence, uncertainty);
}

std::string describe_decision(const Opinion& opinion, const std::vector<std::string>& classes, bool unknown) {
  const std::string& guess = classes[opinion.best()];
  return describe_decision(unknown ? std::nullopt : std::optional(guess), guess, opinion.confidence(),
                           opinion.uncertainty);
}

std::string to_csv(const std::vector<Score>& scores) {
  std::string text =
      csv_line({"video", "split", "label", "predicted", "confidence", "uncertainty", "source", "group",
                "label_rank", "label_probability", "brier", part_names[0], part_names[1], part_names[2]});
  for (const Score& score : scores) {
    text +=
        csv_line({score.video, std::string(magic_enum::enum_name(score.split)), score.label, score.predicted,
                  number_text(score.confidence), number_text(score.uncertainty), score.source, score.group,
                  number_text(score.label_rank), number_text(score.label_probability),
                  number_text(score.brier), number_text(score.parts.total),
                  number_text(score.parts.aleatoric), number_text(score.parts.epistemic)});
  }
  return text;
}

std::vector<Score> read_scores(const fs::path& path) {
  const auto table = CsvTable::find(read_text(path), {"split", "label", "predicted", "uncertainty"}, path);
  if (!table)
    throw Error("{}: no header names the columns split, label, predicted and uncertainty", path.string());
  std::vector<Score> scores;
  for (const CsvRow& row : table->rows()) scores.push_back(parse_score(*table, row));
  return scores;
}

double fit_threshold(std::vector<double> scores, double accept) {
  std::ranges::sort(scores);
  const auto below = static_cast<size_t>(accept * static_cast<double>(scores.size()));
  return scores.at(std::min(below, scores.size() - 1));
}

}  // namespace evact
