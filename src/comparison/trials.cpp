#include <algorithm>
#include <set>

#include "evact/comparison/compare.h"
#include "evact/core/console.h"
#include "evact/core/error.h"
#include "evact/core/text.h"
#include "evact/data/inspection.h"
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

/// The held-out classes come from the unknown sets that have them, or else from `others`.
void take_held_out(std::vector<Dataset>& unknown, Dataset others, const std::vector<std::string>& held_out) {
  bool are_found = false;
  for (Dataset& set : unknown) {
    Dataset part = set;
    keep_classes(part, held_out);
    if (part.videos.empty()) continue;
    set = std::move(part);
    are_found = true;
  }
  if (!are_found) keep_classes(unknown.emplace_back(std::move(others)), held_out);
}

/// Nothing that is tested may be learned from.
void separate_videos(Trial& trial) {
  std::set<std::string> trained;
  std::set<std::string> groups;
  for (const Video& video : trial.train.videos) {
    trained.insert(canonical_name(video));
    groups.insert(video.group);
  }
  std::set<std::string> tested;
  int related = 0;
  const auto add = [&](const Dataset& set) {
    for (const Video& video : set.videos) {
      if (trained.contains(*tested.insert(canonical_name(video)).first))
        throw Error(
            "{}: it is both trained on and tested; give other test videos, or let --validate hold some out",
            video.name());
      related += groups.contains(video.group) ? 1 : 0;
    }
  };
  add(trial.known);
  if (related > 0)
    warn(std::format("{}: {} videos share a group with training videos, which flatters every method",
                     trial.known.source, related));
  std::ranges::for_each(trial.unknown, add);
  if (!trial.negatives) return;
  const size_t removed = std::erase_if(
      trial.negatives->videos, [&](const Video& video) { return tested.contains(canonical_name(video)); });
  if (removed > 0)
    warn(std::format("{}: {} negatives are test videos too, and are left out", trial.negatives->source,
                     removed));
  if (trial.negatives->videos.empty()) trial.negatives.reset();
}

Trial read_trial(const Experiment& experiment, const Protocol& protocol, const DataSources& sources,
                 bool validates) {
  Trial trial{.protocol = protocol,
              .train = sources.train(protocol.train),
              .negatives = sources.negatives(protocol.negatives)};
  if (!validates) trial.known = sources.known(protocol.known);
  for (const std::string& name : protocol.unknown_names(validates))
    std::ranges::move(sources.unknown(name), std::back_inserter(trial.unknown));
  for (const std::vector<std::string>* names : {&experiment.classes, &protocol.hold_out})
    check_has_classes(trial.train, *names);

  if (!protocol.hold_out.empty())
    take_held_out(trial.unknown, validates ? trial.train : trial.known, protocol.hold_out);
  for (Dataset* known : {&trial.train, &trial.known}) {
    if (!experiment.classes.empty()) keep_classes(*known, experiment.classes);
    known->exclude(protocol.hold_out);
  }
  for (Dataset& set : trial.unknown) set.exclude(protocol.exclude_unknown);
  separate_classes(trial.train.classes, trial.known, trial.unknown, protocol.keep_overlap);
  if (!validates && trial.known.videos.empty())
    throw Error("{}: it has no video of a class that is trained on", trial.known.source);
  for (const Dataset& set : trial.unknown) {
    if (set.videos.empty())
      throw Error("{}: it has no video of an unknown class; --hold-out keeps classes out of training",
                  set.source);
  }
  separate_videos(trial);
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
