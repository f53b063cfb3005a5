#pragma once

#include "evact/data/loader.h"
#include "evact/graph/runner.h"
#include "evact/recognition/model.h"

namespace evact {

/// How a video is looked at.
struct Viewing {
  Views views;
  Averaging averaging = Averaging::logits;
  /// Only the centred seconds.
  std::optional<double> window;
};

/// An opinion, or the reason why the video is unreadable, or neither if it is shorter than the window.
struct Outcome {
  std::optional<Opinion> opinion;
  std::string failure;
};

struct ScoredSet {
  std::vector<Score> scores;
  std::vector<Unreadable> unreadable;
  int too_short = 0;
};

/// Runs a model over videos on the engine, while other threads decode the next ones.
class Recogniser {
 public:
  /// `model` and `loader` must outlive it.
  Recogniser(const Model& model, const ClipLoader& loader, const Compute& compute);

  /// Reports on every video, in order.
  void run(const std::vector<Video>& videos, const Viewing& viewing,
           const std::function<void(const Video&, const Outcome&)>& report);

  /// Shows its progress, and names unreadable videos on stderr.
  ScoredSet score(const Dataset& dataset, Role role, const Viewing& viewing);

 private:
  Opinion judge(const Video& video, const std::vector<View>& views, Averaging averaging);

  const Model& model_;
  const ClipLoader& loader_;
  int threads_;
  std::unique_ptr<Runner> runner_;
};

/// Spells each label as `classes` does. Throws if a class that has videos is not among them.
void match_classes(Dataset& dataset, const std::vector<std::string>& classes);

/// Replaces the model's thresholds: for fp32 and `compute.precision`, each for whole videos and for the
/// config's windows. `known` has had match_classes.
void calibrate(Model& model, const Dataset& known, Role role, const ClipLoader& loader,
               const Compute& compute);

}  // namespace evact
