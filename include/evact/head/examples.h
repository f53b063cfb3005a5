#pragma once

#include "evact/recognition/encoding.h"

namespace evact {

struct Collecting {
  Caching caching = Caching::on;
  /// Without it, an example has the mean of its views, which is all that a score is fitted on.
  bool keeps_views = true;
  bool wants_twins = false;

  /// What a model of that config needs.
  static Collecting of(const Config& config) {
    return {.keeps_views = config.network.refits_head() || config.head.stored_videos > 0,
            .wants_twins = config.network.is_frozen() && config.objective.loss->needs_twins};
  }
};

/// Turns videos into a model's examples. Footage that the model has already is not added again, so that no
/// video is on both sides of a fold.
class ExampleCollector {
 public:
  /// `model` and `loader` must outlive it.
  ExampleCollector(Model& model, const ClipLoader& loader, const Compute& compute,
                   const Collecting& options = {});

  /// Every label must be one of the model's classes. A class of very few videos has the long ones cut up.
  void add(Dataset dataset, Example::Use use);
  void add_negatives(const Dataset& negatives, Example::Use use);

  /// Those of a run: each video with the use that the backbone leaves for it.
  void add_all(const Split& split, const Dataset& negatives);

  const std::vector<Unreadable>& unreadable() const { return unreadable_; }

 private:
  using Cutter = std::function<std::vector<Video>(const Video&)>;

  void collect(const Dataset& dataset, Example::Use use, const Cutter& cut);

  Model& model_;
  const ClipLoader& loader_;
  VideoEncoder encoder_;
  int threads_;
  Collecting options_;
  std::vector<Unreadable> unreadable_;
};

/// Removes the videos that the model has trained on, as far as it keeps their examples, and says how many.
size_t remove_trained_videos(Dataset& dataset, const Model& model, const ClipLoader& loader);

/// Cuts the model's examples down to `head.stored_videos`, taking from the largest classes first.
void thin_out_examples(Model& model);

}  // namespace evact
