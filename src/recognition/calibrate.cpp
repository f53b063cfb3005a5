#include <algorithm>
#include <set>

#include "evact/core/console.h"
#include "evact/core/error.h"
#include "evact/recognition/recogniser.h"

namespace evact {

void calibrate(Model& model, const Dataset& known, Role role, const ClipLoader& loader,
               const Compute& compute) {
  const Config& config = model.config;
  std::vector<std::optional<double>> windows{std::nullopt};
  windows.insert(windows.end(), config.threshold_windows.begin(), config.threshold_windows.end());

  std::vector<Threshold> thresholds;
  for (const Precision precision : std::set{Precision::fp32, compute.precision}) {
    Recogniser recogniser(model, loader, {precision, compute.threads});
    for (const std::optional<double>& window : windows) {
      ScoredSet set = recogniser.score(known, role, {.views = config.open_set_views, .window = window});
      if (set.scores.empty() && window) continue;
      if (set.scores.empty())
        throw Error("{}: no readable video is left to fit a threshold on", known.source);
      std::vector<double> uncertainties;
      for (const Score& score : set.scores) uncertainties.push_back(score.uncertainty);
      thresholds.push_back({precision, window, fit_threshold(uncertainties, config.accept), config.accept,
                            std::move(set.scores)});
    }
  }
  model.thresholds = std::move(thresholds);

  const std::vector<Score>& scores = model.thresholds.front().scores;
  const auto all_alike = [&](auto member) {
    return std::ranges::count(scores, scores.front().*member, member) == std::ssize(scores);
  };
  if (!all_alike(&Score::label) && (all_alike(&Score::predicted) || all_alike(&Score::uncertainty))) {
    warn(
        "the model gives every video the same answer, so it has not learned; train it for longer, or at a "
        "lower optimiser.rate");
  }
  // The highest of n scores is above the next one with probability n / (n + 1).
  const auto videos = static_cast<double>(scores.size());
  if (videos / (videos + 1) < config.accept - 0.01) {
    warn(std::format(
        "a threshold from {} videos accepts about {:.0f}% of known videos and not {:.0f}%; more videos "
        "will raise that",
        videos, 100 * videos / (videos + 1), 100 * config.accept));
  }
}

}  // namespace evact
