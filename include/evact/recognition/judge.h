#pragma once

#include "evact/graph/runner.h"
#include "evact/recognition/config.h"

namespace evact {

/// Runs a head on the engine.
class HeadRunner {
 public:
  /// Of `weights`, it keeps the head's and the score's.
  HeadRunner(const Config& config, size_t classes, const Weights& weights, int threads);

  /// `features` has a row for each view.
  Observation observe(const Tensor& features) const;

  const ScoreSetting& setting() const { return setting_; }
  /// Takes what a score's `fit` gave.
  void add_statistics(const Weights& statistics);

 private:
  NetworkOptions network_;
  ScoreSetting setting_;
  std::unique_ptr<Runner> runner_;
};

/// All of a model that follows its backbone, up to the threshold.
class Judge {
 public:
  explicit Judge(HeadRunner head)
      : head_(std::move(head)), scorer_(head_.setting().options.kind->make(head_.setting())) {}

  Observation observe(const Tensor& features) const { return head_.observe(features); }
  /// With Averaging::probabilities, the class and the probabilities are those of the closed-set test.
  Opinion opine(const Observation& observation, Averaging averaging = Averaging::logits) const;

 private:
  HeadRunner head_;
  Scorer scorer_;
};

}  // namespace evact
