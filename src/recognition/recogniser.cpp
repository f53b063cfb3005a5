#include "evact/recognition/recogniser.h"

#include "evact/core/console.h"
#include "evact/core/prefetcher.h"
#include "evact/core/text.h"
#include "evact/data/classes.h"
#include "evact/engine/engine.h"
#include "evact/video/reader.h"

namespace evact {

Recogniser::Recogniser(const Model& model, const ClipLoader& loader, const Compute& compute)
    : model_(model),
      loader_(loader),
      threads_(compute.threads),
      runner_(make_engine(model.graph(), model.weights, compute)) {}

Opinion Recogniser::judge(const Video& video, const std::vector<View>& views, Averaging averaging) {
  std::vector<ViewLogits> results;
  for (const View& view : views) {
    const Tensor logits = runner_->run(view.render()).logits;
    if (!all_finite(logits))
      throw Error("{}: the model's output is not finite; its weights are broken", video.name());
    results.push_back({{logits.values().begin(), logits.values().end()}, view.copies});
  }
  return combine_views(results, model_.config.objective.evidence, averaging);
}

void Recogniser::run(const std::vector<Video>& videos, const Viewing& viewing,
                     const std::function<void(const Video&, const Outcome&)>& report) {
  Prefetcher<std::vector<View>> loaded(std::ssize(videos), threads_, 2 * threads_, [&](int64_t i) {
    return loader_.load_views(videos[i], viewing.views, viewing.window);
  });
  for (const Video& video : videos) {
    Outcome outcome;
    try {
      const std::vector<View> views = loaded.next();
      if (!views.empty()) outcome.opinion = judge(video, views, viewing.averaging);
    } catch (const UnreadableVideo& error) {
      outcome.failure = error.what();
    }
    report(video, outcome);
  }
}

ScoredSet Recogniser::score(const Dataset& dataset, Role role, const Viewing& viewing) {
  ScoredSet set;
  Progress progress("Scoring " + printable(dataset.source), std::ssize(dataset.videos));
  int64_t done = 0;
  run(dataset.videos, viewing, [&](const Video& video, const Outcome& outcome) {
    if (outcome.opinion) {
      Score& score = set.scores.emplace_back(make_score(*outcome.opinion, model_.classes, video.label));
      score.video = video.name();
      score.split = role;
      score.source = dataset.source;
    } else if (outcome.failure.empty()) {
      ++set.too_short;
    } else {
      warn("unreadable: " + outcome.failure);
      set.unreadable.push_back({video.name(), outcome.failure});
    }
    progress.update(++done);
  });
  return set;
}

void match_classes(Dataset& dataset, const std::vector<std::string>& classes) {
  const ClassIndex index(classes);
  for (Video& video : dataset.videos) {
    const auto position = index.find(video.label);
    if (!position) {
      throw Error(
          "{}: the model has no class '{}' (the nearest is '{}'); rename it, or leave it out with --exclude",
          dataset.source, video.label, closest(video.label, classes));
    }
    video.label = index.names()[*position];
  }
  dataset.classes = classes;
}

}  // namespace evact
