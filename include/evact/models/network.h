#pragma once

#include <array>

#include "evact/graph/graph.h"

namespace evact {

enum class Backbone { i3d, slowfast, vit };
/// `distance` takes from each logit the distance to that class's centre, and costs for a foreign scene and
/// for stillness.
enum class Head { linear, distance };
enum class Block { bottleneck, basic };

/// The defaults are I3D-R50 as DEAR uses it.
struct NetworkOptions {
  Backbone backbone = Backbone::i3d;
  Head head = Head::linear;
  Block block = Block::bottleneck;
  /// Blocks in each of the four stages.
  std::array<int, 4> depths{3, 4, 6, 3};
  /// Channels of the stem, which each stage doubles; or of the ViT's tokens.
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

  // The ViT's.
  int layers = 12;
  int heads = 6;
  int patch = 14;
  /// The side of the stored grid of position embeddings.
  int position_grid = 37;

  /// Whether training leaves the whole backbone as it is.
  bool is_frozen() const { return backbone == Backbone::vit; }
  /// A distance head is fitted afterwards, on the finished features.
  NetworkOptions for_fine_tuning() const {
    NetworkOptions plain = *this;
    plain.head = Head::linear;
    return plain;
  }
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

/// A run of the feature's channels, and how a distance head treats it.
struct FeaturePart {
  enum Use {
    /// By the classifier and in distances.
    compared,
    /// By the classifier alone: it varies too much within a class to measure likeness by.
    classified,
    /// Blind to motion, and of mean square 1. It never chooses a class, but a foreign scene costs them all.
    scene,
  };
  int64_t channels = 0;
  /// Its spread over the training videos is scaled to this.
  double weight = 1;
  Use use = compared;
  /// One channel: the logarithm of how much moves.
  bool is_amount = false;
};

/// A network up to its feature.
struct Encoder {
  Graph graph;
  std::vector<FeaturePart> parts;

  int64_t channels() const { return graph.channels(graph.outputs.at(output::feature)); }
};

Encoder describe_encoder(const NetworkOptions& options);

/// The rest of a network: from features to logits.
Graph describe_head(int64_t channels, int classes, Head head);

/// The names under which a head keeps its parameters.
inline const std::string classifier_name = "cls_head.fc_cls";
inline const std::string distance_name = "cls_head.distance";
inline const std::string scene_distance_name = "cls_head.scene_distance";
inline const std::string scene_cost_name = "cls_head.scene_cost";
inline const std::string stillness_cost_name = "cls_head.stillness_cost";

/// Backbone, classifier and any debiasing branches, with the parameter names of MMAction2.
Graph describe_network(const NetworkOptions& options, int classes, const DebiasBranches& debias = {});

}  // namespace evact
