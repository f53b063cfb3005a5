#include "evact/models/network.h"

#include <algorithm>

#include "debias.h"
#include "layers.h"
#include "resnet.h"

namespace evact {
namespace {

struct BackboneOutput {
  Value feature_map;  // what the debiasing branches read
  Value feature;      // what the classifier reads
};

BackboneOutput add_i3d(Graph& graph, const NetworkOptions& options) {
  const auto [conv_stride, pool_stride, second_pool] = options.temporal_strides;
  ResNetPathway resnet(graph, "backbone.", options);
  Value x = resnet.stage(1, resnet.stem(Graph::input, conv_stride, pool_stride));
  if (second_pool > 1) {
    x = graph.add(op::MaxPool{{.kernel = {second_pool, 1, 1}, .stride = {second_pool, 1, 1}}}, {x});
    graph.outputs["backbone.pool2"] = x;
  }
  for (int stage = 2; stage <= 4; ++stage) x = resnet.stage(stage, x);
  return {x, graph.add(op::GlobalAverage{}, {x})};
}

BackboneOutput add_slowfast(Graph& graph, const NetworkOptions& options) {
  constexpr int frame_ratio = 4;
  constexpr int channel_ratio = 8;
  NetworkOptions fast_options = options;
  fast_options.width = std::max(1, options.width / channel_ratio);
  fast_options.stem_kernel = 5;
  fast_options.temporal_kernels.fill({3});
  // No image network has weights for the fast pathway, so it always learns.
  fast_options.frozen_stages = -1;
  fast_options.fixed_batch_norm = false;

  ResNetPathway slow_path(graph, "backbone.slow_path.", options, true);
  ResNetPathway fast_path(graph, "backbone.fast_path.", fast_options, true);
  // The slow stem strides over the frames that it does not see, so no copy of the clip is made.
  Value slow = slow_path.stem(Graph::input, frame_ratio, 1);
  Value fast = fast_path.stem(Graph::input, 1, 1);
  for (int stage = 1; stage <= 4; ++stage) {
    const Window window = padded({7, 1, 1}, {frame_ratio, 1, 1});
    const Value lateral = slow_path.lateral(stage - 1, fast, 2 * graph.channels(fast), window);
    slow = slow_path.stage(stage, graph.add(op::Concat{}, {slow, lateral}));
    fast = fast_path.stage(stage, fast);
  }
  // The classifier reads fast before slow, the opposite order of the lateral joins.
  const Value fast_feature = graph.add(op::GlobalAverage{}, {fast});
  const Value slow_feature = graph.add(op::GlobalAverage{}, {slow});
  return {slow, graph.add(op::Concat{}, {fast_feature, slow_feature})};
}

}  // namespace

Graph describe_network(const NetworkOptions& options, int classes, const DebiasBranches& debias) {
  Graph graph;
  const auto [feature_map, feature] =
      options.backbone == Backbone::i3d ? add_i3d(graph, options) : add_slowfast(graph, options);
  graph.outputs[output::feature] = feature;
  graph.outputs[output::logits] =
      Layers{graph}.classifier("cls_head.fc_cls", feature, classes, options.dropout);
  if (debias.enabled) add_debias_branches(graph, feature_map, classes, debias);
  return graph;
}

}  // namespace evact
