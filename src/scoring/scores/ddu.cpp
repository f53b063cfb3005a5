// Deep deterministic uncertainty (Mukhoti et al., 2023): the density under one Gaussian for each class.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "../gaussians.h"

namespace evact {
namespace {

std::string name_of(int label) { return "class" + std::to_string(label); }

Weights fit(const ScoreSetting& setting, const KnownVideos& training, const KnownVideos& /*held_out*/) {
  std::vector<std::vector<Tensor>> members(setting.classes);
  for (int64_t row = 0; const int label : training.labels)
    members[label].push_back(copy_rows(training.embeddings, row++, 1));
  const Tensor shares({setting.classes});
  Weights statistics{{"shares", shares}};
  for (int label = 0; label < setting.classes; ++label) {
    statistics.merge(Gaussians::fit(name_of(label), stack_rows(members[label]), 1));
    shares.data()[label] =
        static_cast<float>(members[label].size()) / static_cast<float>(training.labels.size());
  }
  return statistics;
}

Scorer make(const ScoreSetting& setting) {
  std::vector<Gaussians> classes;
  double variance = 0;
  for (int label = 0; label < setting.classes; ++label)
    variance += classes.emplace_back(setting, name_of(label)).mean_variance() / setting.classes;
  Vector peaks;  // but for a factor that all share
  for (size_t label = 0; const float share : setting.statistic("shares", setting.classes)) {
    // A class has fewer videos than channels, so its covariance needs a floor, and all need the same.
    classes[label].set_floor(setting.options.ridge * variance);
    peaks.push_back(std::log(share) - classes[label++].log_determinant() / 2);
  }
  return [classes, peaks](const Observation& seen, Opinion& opinion) {
    const Tensor embedding = mean_row(seen.embeddings);
    Vector densities = peaks;
    for (size_t label = 0; double& density : densities)
      density -= classes[label++].distances(embedding).front() / 2;
    opinion.uncertainty =
        static_cast<double>(embedding.size()) / 2 * std::log(2 * std::numbers::pi) - log_sum_exp(densities);
    opinion.parts = {.aleatoric = entropy(opinion.probabilities), .epistemic = opinion.uncertainty};
  };
}

const ScoreChoice::Registration ddu("ddu", {make, fit});

}  // namespace
}  // namespace evact
