#include <algorithm>

#include "evact/comparison/compare.h"
#include "evact/core/error.h"
#include "evact/core/text.h"
#include "evact/evaluation/evaluate.h"

namespace evact {
namespace {

void keep_classes(Dataset& dataset, const std::vector<std::string>& names) {
  const ClassIndex kept(names);
  std::vector<std::string> others = dataset.classes;
  std::erase_if(others, [&](const std::string& name) { return kept.find(name).has_value(); });
  dataset.exclude(others);
}

void check_has_classes(const Dataset& dataset, const std::vector<std::string>& names) {
  const ClassIndex present(dataset.classes);
  for (const std::string& name : names) {
    if (!present.find(name))
      throw Error("{}: it has no class '{}'; did you mean '{}'?", dataset.source, name,
                  closest(name, dataset.classes));
  }
}

std::vector<Dataset> read_unknown(const Protocol& protocol, const Dataset& train, const DataSources& sources,
                                  bool validates) {
  if (validates && !protocol.hold_out.empty()) return {train};
  std::vector<std::string> names = validates ? protocol.validation_unknown : protocol.unknown;
  if (names.empty() && !validates) names.emplace_back();
  std::vector<Dataset> sets;
  for (const std::string& name : names) std::ranges::move(sources.unknown(name), std::back_inserter(sets));
  return sets;
}

Trial read_trial(const Experiment& experiment, const Protocol& protocol, const DataSources& sources,
                 bool validates) {
  Trial trial{.protocol = protocol,
              .train = sources.train(protocol.train),
              .negatives = sources.negatives(protocol.negatives)};
  if (!validates) trial.known = sources.known(protocol.known);
  trial.unknown = read_unknown(protocol, trial.train, sources, validates);
  if (!protocol.hold_out.empty() && trial.unknown.empty()) trial.unknown = {trial.known};
  for (const std::vector<std::string>* names : {&experiment.classes, &protocol.hold_out})
    check_has_classes(trial.train, *names);

  for (Dataset* known : {&trial.train, &trial.known}) {
    if (!experiment.classes.empty()) keep_classes(*known, experiment.classes);
    known->exclude(protocol.hold_out);
  }
  for (Dataset& set : trial.unknown) {
    if (!protocol.hold_out.empty()) keep_classes(set, protocol.hold_out);
    set.exclude(protocol.exclude_unknown);
  }
  separate_classes(trial.train.classes, trial.known, trial.unknown, protocol.keep_overlap);
  if (!validates && trial.known.videos.empty())
    throw Error("{}: it has no video of a class that is trained on", trial.known.source);
  for (const Dataset& set : trial.unknown) {
    if (set.videos.empty())
      throw Error("{}: it has no video of an unknown class; --hold-out keeps classes out of training",
                  set.source);
  }
  return trial;
}

}  // namespace

std::vector<Trial> read_trials(const Experiment& experiment, const DataSources& sources, bool validates) {
  std::vector<Trial> trials;
  for (const Protocol& protocol : experiment.protocols)
    trials.push_back(read_trial(experiment, protocol, sources, validates));
  return trials;
}

}  // namespace evact
