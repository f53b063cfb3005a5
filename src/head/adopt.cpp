#include <algorithm>
#include <cmath>

#include "evact/head/refit.h"
#include "evact/recognition/precision.h"
#include "evact/scoring/regression.h"

namespace evact {
namespace {

/// Gathers what heads make of known examples.
class KnownRows {
 public:
  void add(const HeadRunner& head, const std::vector<const Example*>& examples) {
    for (const Example* example : examples) {
      if (example->label == negative_label) continue;
      const Observation seen = head.observe(example->features);
      means_.push_back({mean_row(seen.embeddings), mean_row(seen.logits)});
      videos_.labels.push_back(example->label);
      videos_.groups.push_back(example->group);
    }
  }

  KnownVideos videos() const {
    if (means_.empty()) return {};
    const Observation all = join_views(means_);
    return {all.embeddings, all.logits, videos_.labels, videos_.groups};
  }

 private:
  std::vector<Observation> means_;
  KnownVideos videos_;
};

KnownVideos observe_all(const HeadRunner& head, const std::vector<const Example*>& examples) {
  KnownRows rows;
  rows.add(head, examples);
  return rows.videos();
}

/// The middle views that a window of that length would hold.
Tensor views_within(const Tensor& features, std::optional<double> window, const Preprocessing& input) {
  const int64_t views = features.shape()[0];
  const int64_t count =
      window ? std::clamp<int64_t>(std::lround(*window / input.clip_seconds()), 1, views) : views;
  return copy_rows(features, (views - count + 1) / 2, count);
}

void fit_scores(std::vector<HeadRunner>& heads, const HeadFits& fits) {
  const ScoreChoice score = heads.front().setting().options.kind;
  if (score->fit == nullptr) return;
  KnownRows rows;
  for (size_t i = 0; i < fits.size() && score->needs_held_out; ++i) rows.add(heads[i], fits[i].held_out);
  const KnownVideos held_out = rows.videos();
  for (size_t i = 0; HeadRunner& head : heads)
    head.add_statistics(score->fit(head.setting(), observe_all(head, fits[i++].training), held_out));
}

HeldOutReport fit_intervals(std::vector<HeadRunner>& heads, const HeadFits& fits) {
  std::vector<ValueTrial> trials;
  for (size_t i = 0; HeadRunner& head : heads) {
    const FittedHead& fit = fits[i++];
    head.add_statistics(fit_density(observe_all(head, fit.training).embeddings));
    const Estimator estimator(head.setting());
    for (const Example* example : fit.held_out)
      trials.push_back(estimator.try_on(head.observe(example->features), example->value));
  }
  heads.back().add_statistics(Estimator::fit_spread(trials));
  HeldOutReport report{.values = static_cast<int>(trials.size())};
  for (const ValueTrial& trial : trials)
    report.mean_error += std::abs(trial.truth - trial.estimate.value) / report.values;
  return report;
}

HeldOutReport fit_thresholds(Model& model, std::vector<HeadRunner> heads, const HeadFits& fits) {
  const Config& config = model.config;
  std::vector<Judge> judges;
  for (HeadRunner& head : heads) judges.emplace_back(std::move(head));
  const auto try_all = [&](std::optional<double> window, bool negatives) {
    std::vector<Score> scores;
    for (size_t i = 0; const Judge& judge : judges) {
      for (const Example* example : fits[i++].held_out) {
        if ((example->label == negative_label) != negatives) continue;
        const Opinion opinion =
            judge.opine(judge.observe(views_within(example->features, window, config.input)));
        Score& score = scores.emplace_back(
            make_score(opinion, model.classes, negatives ? "" : model.classes[example->label]));
        score.split = Role::calibration;
        score.group = std::to_string(example->group);
      }
    }
    return scores;
  };

  model.thresholds.clear();
  const auto add_thresholds = [&](std::optional<double> window, bool for_streams) {
    const std::vector<Score> scores = try_all(window, false);
    // The head runs in fp32, and the precision of the features moves its scores far less than a fold does.
    for (const Precision precision : {Precision::fp32, Precision::bf16}) {
      model.thresholds.push_back(
          make_threshold(precision, window, for_streams ? config.stream_accept() : config.accept, scores));
      model.thresholds.back().for_streams = for_streams;
    }
  };
  for (const std::optional<double>& window : config.viewing_lengths()) add_thresholds(window, false);
  add_thresholds(config.stream_seconds(), true);
  derive_int8_thresholds(model);

  HeldOutReport report;
  for (const Score& score : try_all({}, true)) {
    ++report.negatives;
    report.rejected_negatives += score.uncertainty > model.thresholds.front().value ? 1 : 0;
  }
  return report;
}

}  // namespace

HeldOutReport adopt_heads(Model& model, const HeadFits& fits, int threads) {
  const Config& config = model.config;
  std::vector<HeadRunner> heads;
  for (const FittedHead& fit : fits) heads.emplace_back(config, model.classes.size(), fit.weights, threads);
  HeldOutReport report;
  if (config.is_regression()) {
    report = fit_intervals(heads, fits);
  } else {
    fit_scores(heads, fits);
  }
  std::erase_if(model.weights, [](const auto& entry) {
    return is_head_parameter(entry.first) || is_score_statistic(entry.first);
  });
  model.weights.merge(Weights(heads.back().setting().weights));
  return config.is_regression() || !config.network.refits_head()
             ? report
             : fit_thresholds(model, std::move(heads), fits);
}

}  // namespace evact
