#pragma once

#include <array>

#include "evact/graph/graph.h"

namespace evact {

enum class Backbone { i3d, slowfast };
enum class Block { bottleneck, basic };

/// The defaults are I3D-R50 as DEAR uses it.
struct NetworkOptions {
  Backbone backbone = Backbone::i3d;
  Block block = Block::bottleneck;
  /// Blocks in each of the four stages.
  std::array<int, 4> depths{3, 4, 6, 3};
  /// Channels of the stem; each stage doubles them.
  int width = 64;
  /// For each stage, the temporal kernel of each block's first convolution. A short list repeats.
  /// In SlowFast these and `stem_kernel` describe the slow pathway.
  std::array<std::vector<int>, 4> temporal_kernels{{{3}, {3, 1}, {3, 1}, {1, 3}}};
  int stem_kernel = 5;
  /// I3D's strides in time: of the stem, of the pool after it, and of a pool after the first stage.
  std::array<int, 3> temporal_strides{2, 2, 2};
  double dropout = 0.5;
  /// -1 trains everything, 0 freezes the stem, and n freezes the stem and the first n stages.
  int frozen_stages = -1;
  /// Keeps the pretrained statistics in all of the backbone's batch norms.
  bool fixed_batch_norm = false;
};

/// The three branches of contrastive evidential debiasing (CED).
struct DebiasBranches {
  bool enabled = false;
  /// The published weights have 1, with which the shuffle has no effect. The paper's reasoning needs 3.
  int temporal_kernel = 1;
  /// Channels of each branch; 0 is twice the backbone's.
  int channels = 0;
  bool shuffled_branch = true;
  bool frame_branch = true;
  double dropout = 0.5;
};

/// Backbone, classifier and any debiasing branches, with the parameter names of MMAction2.
Graph describe_network(const NetworkOptions& options, int classes, const DebiasBranches& debias = {});

}  // namespace evact
