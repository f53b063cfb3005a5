#include "evact/head/refit.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "evact/core/console.h"
#include "evact/core/error.h"
#include "evact/core/text.h"
#include "evact/data/folds.h"
#include "evact/engine/engine.h"
#include "evact/recognition/recogniser.h"
#include "fit.h"
#include "logit_scale.h"

namespace evact {
namespace {

/// An example, and the logits of its views from a head that did not train on it.
struct Trial {
  const Example* example;
  Tensor logits;
};

/// The fold of each example. A class whose examples all share a group can only be held out one by one.
std::vector<int> folds_of(const Model& model) {
  std::map<int, std::set<int>> groups_of_class;
  for (const Example& example : model.examples) {
    if (example.use == Example::validation) continue;
    groups_of_class[example.label].insert(example.group);
  }
  std::vector<FoldItem> items;
  std::set<std::string> lone;
  for (const Example& example : model.examples) {
    if (example.use == Example::validation) continue;
    const bool is_lone = groups_of_class[example.label].size() == 1 && example.use == Example::both;
    if (is_lone && example.label != negative_label) lone.insert(model.classes[example.label]);
    items.push_back({example.label, is_lone ? -1 - static_cast<int>(items.size()) : example.group,
                     example.use == Example::both});
  }
  if (!lone.empty()) {
    warn(
        std::format("all footage of {} comes from one recording or group, so the figures below flatter the "
                    "model, and it may "
                    "reject other people and places; add another recording",
                    join({lone.begin(), lone.end()})));
  }
  const std::vector<int> assigned = assign_folds(items, model.config.head.folds, model.config.seed);
  std::vector<int> folds;
  for (size_t next = 0; const Example& example : model.examples) {
    folds.push_back(example.use == Example::validation ? no_fold : assigned[next++]);
  }
  return folds;
}

/// Fits a head without `fold`, and tries it on that fold. With no_fold, it is the head that the model gets,
/// and is tried on the validation examples.
Weights fit_and_try(const Model& model, const std::vector<int>& folds, int fold, int threads,
                    std::vector<Trial>& trials) {
  std::vector<const Example*> training;
  std::vector<const Example*> held_out;
  for (size_t i = 0; const Example& example : model.examples) {
    const bool in_fold = folds[i++] == fold;
    const bool validates = example.use == Example::validation;
    if (fold == no_fold ? validates : in_fold) {
      held_out.push_back(&example);
    } else if (!validates) {
      training.push_back(&example);
    }
  }
  const auto classes = static_cast<int>(model.classes.size());
  Weights head = fit_head(training, classes, model.config, threads);
  const Graph graph = describe_head(training.front()->features.shape()[1], classes, Head::distance);
  const auto runner = make_engine(graph, head, {Precision::fp32, threads});
  for (const Example* example : held_out) trials.push_back({example, run_head(*runner, example->features)});
  return head;
}

/// The middle views that a window of that length would hold.
Tensor views_within(const Tensor& logits, std::optional<double> window, const Preprocessing& input) {
  const int64_t views = logits.shape()[0];
  const int64_t count =
      window ? std::clamp<int64_t>(std::lround(*window / input.clip_seconds()), 1, views) : views;
  return copy_rows(logits, (views - count + 1) / 2, count);
}

void check_every_class_trains(const Model& model, const std::string& source) {
  std::set<int> trained;
  for (const Example& example : model.examples) {
    if (example.use != Example::validation) trained.insert(example.label);
  }
  for (int label = 0; label < std::ssize(model.classes); ++label) {
    if (!trained.contains(label))
      throw Error("{}: no video of its own is left of the class '{}'; add some", source,
                  model.classes[label]);
  }
}

}  // namespace

NegativesReport refit_head(Model& model, int threads, const std::string& source) {
  check_every_class_trains(model, source);
  Config& config = model.config;
  config.network.head = Head::distance;
  const std::vector<int> folds = folds_of(model);
  std::set<int> used(folds.begin(), folds.end());
  used.erase(no_fold);

  std::vector<Trial> trials;
  Progress progress("Fitting the head", std::ssize(used) + 1);
  for (int64_t done = 0; const int fold : used) {
    fit_and_try(model, folds, fold, threads, trials);
    progress.update(++done);
  }
  const Weights head = fit_and_try(model, folds, no_fold, threads, trials);

  std::vector<LabelledLogits> known;
  for (const auto& [example, logits] : trials) {
    if (example->label != negative_label) known.push_back({example->label, mean_row(logits)});
  }
  if (known.empty()) {
    throw Error(
        "{}: no video can be held out for the threshold; a class needs two videos, or one of at least 4 "
        "seconds",
        source);
  }
  const LogitScale scale = fit_logit_scale(known, config.objective.evidence);
  rescale_head(head, scale.factor, scale.offset);
  for (const auto& [name, tensor] : head) model.weights[name] = tensor;
  const auto opinion_of = [&](const Tensor& logits) {
    return combine_views(scale.apply(logits), config.objective.evidence, Averaging::logits);
  };

  model.thresholds.clear();
  const auto add_thresholds = [&](std::optional<double> window, bool for_streams) {
    std::vector<Score> scores;
    for (const auto& [example, logits] : trials) {
      if (example->label == negative_label) continue;
      Score& score = scores.emplace_back(make_score(opinion_of(views_within(logits, window, config.input)),
                                                    model.classes, model.classes[example->label]));
      score.split = Role::calibration;
      score.group = std::to_string(example->group);
    }
    // The head runs in fp32, and the precision of the features moves its scores far less than a fold does.
    for (const Precision precision : {Precision::fp32, Precision::bf16}) {
      model.thresholds.push_back(
          make_threshold(precision, window, for_streams ? config.stream_accept() : config.accept, scores));
      model.thresholds.back().for_streams = for_streams;
    }
  };
  for (const std::optional<double>& window : config.viewing_lengths()) add_thresholds(window, false);
  add_thresholds(config.stream_seconds(), true);
  check_threshold(model.thresholds.front());

  NegativesReport report;
  for (const auto& [example, logits] : trials) {
    if (example->label != negative_label) continue;
    ++report.tried;
    report.rejected += model.thresholds.front().rejects(opinion_of(logits)) ? 1 : 0;
  }
  return report;
}

}  // namespace evact
