#include "evact/recognition/recogniser.h"

#include "evact/core/console.h"
#include "evact/core/error.h"
#include "evact/core/text.h"
#include "evact/data/classes.h"
#include "evact/engine/engine.h"

namespace evact {

Recogniser::Recogniser(const Model& model, const ClipLoader& loader, const Compute& compute, Caching caching)
    : model_(model),
      encoder_(model, loader, compute, caching),
      head_(make_engine(describe_head(describe_encoder(model.config.network).channels(),
                                      static_cast<int>(model.classes.size()), model.config.network.head),
                        model.weights, compute)) {}

Tensor run_head(Runner& head, const Tensor& features) {
  return head.run(features.reshaped({features.shape()[0], 1, 1, 1, features.shape()[1]})).logits;
}

void Recogniser::run(const std::vector<Video>& videos, const Viewing& viewing,
                     const std::function<void(const Video&, const Outcome&)>& report) {
  encoder_.run(videos, viewing.views, viewing.window, [&](const Video& video, const Encoding& encoding) {
    if (!encoding.features) return report(video, {.failure = encoding.failure});
    const Tensor logits = run_head(*head_, *encoding.features);
    if (!all_finite(logits))
      throw Error("{}: the model's output is not finite; its weights are broken", video.name());
    report(video,
           {combine_views(logits, model_.config.objective.evidence, viewing.averaging), *encoding.features});
  });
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
      score.group = video.shared_group();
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
