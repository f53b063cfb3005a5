#include "evact/head/refit.h"

#include <algorithm>
#include <set>

#include "evact/core/console.h"
#include "evact/core/error.h"
#include "evact/core/text.h"
#include "evact/data/folds.h"
#include "fit.h"
#include "logit_scale.h"
#include "trained_head.h"

namespace evact {
namespace {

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

/// With no_fold, it is for the head that the model gets, which is tried on the validation examples.
FittedHead leave_out(const Model& model, const std::vector<int>& folds, int fold) {
  FittedHead fit;
  for (size_t i = 0; const Example& example : model.examples) {
    const bool in_fold = folds[i++] == fold;
    const bool validates = example.use == Example::validation;
    if (fold == no_fold ? validates : in_fold) {
      fit.held_out.push_back(&example);
    } else if (!validates) {
      fit.training.push_back(&example);
    }
  }
  return fit;
}

/// Brings all distance heads to the one scale that suits their held-out examples.
void scale_logits(const HeadFits& fits, const Model& model, int threads) {
  std::vector<LabelledLogits> known;
  for (const FittedHead& fit : fits) {
    const HeadRunner head(model.config, model.classes.size(), fit.weights, threads);
    for (const Example* example : fit.held_out) {
      if (example->label != negative_label)
        known.push_back({example->label, mean_row(head.observe(example->features).logits)});
    }
  }
  const LogitScale scale = fit_logit_scale(known, model.config.objective.dirichlet);
  for (const FittedHead& fit : fits) rescale_head(fit.weights, scale.factor, scale.offset);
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

HeadFits own_head(const Model& model) {
  FittedHead own = leave_out(model, std::vector<int>(model.examples.size()), no_fold);
  own.weights = model.weights;
  return {own};
}

}  // namespace

HeadFits fit_heads(const Model& model, int threads, const std::string& source) {
  const Config& config = model.config;
  if (config.needs_examples()) check_every_class_trains(model, source);
  if (!config.network.refits_head()) return own_head(model);

  const std::vector<int> folds = folds_of(model);
  HeadFits fits;
  for (const int fold : std::set(folds.begin(), folds.end())) {
    if (fold != no_fold) fits.push_back(leave_out(model, folds, fold));
  }
  fits.push_back(leave_out(model, folds, no_fold));
  const auto tries_a_class = [](const FittedHead& fit) {
    return std::ranges::any_of(fit.held_out,
                               [](const Example* example) { return example->label != negative_label; });
  };
  if (std::ranges::none_of(fits, tries_a_class)) {
    throw Error(
        "{}: no video can be held out for the threshold; a class needs two videos, or one of at least 4 "
        "seconds",
        source);
  }

  const bool measures_distances = config.network.head == heads::distance;
  Progress progress("Fitting the head", std::ssize(fits));
  for (int64_t done = 0; FittedHead& fit : fits) {
    fit.weights = (measures_distances ? fit_distance_head : train_head)(
        fit.training, static_cast<int>(model.classes.size()), config, threads);
    progress.update(++done);
  }
  if (measures_distances) scale_logits(fits, model, threads);
  return fits;
}

}  // namespace evact
