#pragma once

#include "checkpoint.h"
#include "evact/autograd/trainer.h"
#include "evact/data/loader.h"

namespace evact {

struct Run {
  fs::path folder;
  const TrainingData& data;
  const ClipLoader& loader;
  Compute compute;
  /// Where the run stands. Its `state` is filled only while it is saved.
  Checkpoint position;
  /// What fine-tuning takes the negatives as.
  std::vector<Video> negative_pieces;

  int64_t videos_per_epoch() const {
    return std::ssize(data.split.training.videos) + std::ssize(negative_pieces);
  }
  int64_t steps_per_epoch() const {
    return (videos_per_epoch() + position.config.batch - 1) / position.config.batch;
  }
  int64_t total_steps() const { return steps_per_epoch() * position.config.epochs; }
};

void save(const Run& run, const Trainer& trainer);

/// Steps from the run's position to its last epoch, with validation, curves and checkpoints on the way.
void run_epochs(Run& run, Trainer& trainer);

}  // namespace evact
