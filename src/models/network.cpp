#include "evact/models/network.h"

#include <algorithm>

#include "debias.h"
#include "evact/models/ensemble.h"
#include "layers.h"
#include "motion.h"
#include "pyramid.h"
#include "resnet.h"

namespace evact {
namespace {

const std::string third_stage = "backbone.layer3";

// These give the feature, and make their last feature maps the evidence maps, the main one first.

Value add_i3d(Graph& graph, const NetworkOptions& options, Value clip = Graph::input) {
  const auto [conv_stride, pool_stride, second_pool] = options.temporal_strides;
  ResNetPathway resnet(graph, "backbone.", options);
  Value x = resnet.stage(1, resnet.stem(clip, conv_stride, pool_stride));
  if (second_pool > 1) {
    x = graph.add(op::MaxPool{{.kernel = {second_pool, 1, 1}, .stride = {second_pool, 1, 1}}}, {x});
    graph.outputs["backbone.pool2"] = x;
  }
  for (int stage = 2; stage <= 4; ++stage) x = resnet.stage(stage, x);
  graph.evidence_maps = {x};
  return graph.add(op::GlobalAverage{}, {x});
}

Value add_slowfast(Graph& graph, const NetworkOptions& options) {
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
  graph.evidence_maps = {slow, fast};
  return graph.add(op::Concat{}, {fast_feature, slow_feature});
}

Value add_stages(Graph& graph, const NetworkOptions& options) {
  ResNetPathway resnet(graph, "backbone.", options, options.backbone == Backbone::tpn);
  Value x = resnet.stem(Graph::input, 1, 1);
  for (int stage = 1; stage <= 4; ++stage) x = resnet.stage(stage, x);
  graph.evidence_maps = {x};
  return x;
}

Value add_tsm(Graph& graph, NetworkOptions options) {
  options.stem_kernel = 1;
  options.temporal_kernels.fill({1});
  const Value frames = graph.add(op::Mean{op::Mean::space}, {add_stages(graph, options)});
  // The reference classifies each frame, under a dropout of its own, and averages the logits. The classifier
  // is linear, so the average can come first.
  return graph.add(op::GlobalAverage{}, {graph.add(op::Dropout{options.dropout}, {frames})});
}

Value add_tpn(Graph& graph, const NetworkOptions& options) {
  const Value fourth = add_stages(graph, options);
  return graph.add(op::GlobalAverage{}, {add_temporal_pyramid(graph, graph.outputs.at(third_stage), fourth)});
}

Value add_resnet(Graph& graph, const NetworkOptions& options) {
  switch (options.backbone) {
    case Backbone::slowfast: return add_slowfast(graph, options);
    case Backbone::tsm: return add_tsm(graph, options);
    case Backbone::tpn: return add_tpn(graph, options);
    default: return add_i3d(graph, options);
  }
}

void add_head(Graph& graph, int classes, const NetworkOptions& options) {
  Value feature = graph.outputs.at(output::feature);
  // A distance head has this folded into its weights.
  if (options.is_frozen() && options.head != heads::distance)
    feature = Layers{graph}.standardise(head_input_name, feature);
  graph.outputs[output::embedding] = feature;
  const double dropout = options.backbone == Backbone::tsm ? 0 : options.dropout;
  graph.outputs[output::logits] = options.head->describe({graph, feature, classes, options, dropout});
}

}  // namespace

Encoder describe_encoder(const NetworkOptions& options) {
  if (options.backbone == Backbone::vit) return describe_motion_encoder(options);
  if (options.members > 1) return describe_members(options);
  if (options.pools_motion()) {
    return describe_change_encoder([&](Graph& graph, Value clip) {
      return ResNetOutput{add_i3d(graph, options, clip), graph.outputs.at(third_stage),
                          graph.evidence_maps.front()};
    });
  }
  Encoder encoder;
  encoder.graph.outputs[output::feature] = add_resnet(encoder.graph, options);
  encoder.parts = {{encoder.channels()}};
  return encoder;
}

Graph describe_head(const NetworkOptions& options, int64_t channels, int classes) {
  Graph graph(channels);
  graph.outputs[output::feature] = Graph::input;
  add_head(graph, classes, options);
  graph.outputs[output::feature] = graph.outputs.at(output::embedding);
  return graph;
}

Graph describe_network(const NetworkOptions& options, int classes) {
  Graph graph = describe_encoder(options).graph;
  add_head(graph, classes, options);
  return graph;
}

Graph describe_for_training(const NetworkOptions& options, int classes, const DebiasBranches& debias) {
  Graph graph = describe_network(options.for_fine_tuning(), classes);
  const bool is_tpn = options.backbone == Backbone::tpn;
  const Value tapped = is_tpn ? graph.outputs.at(third_stage) : graph.evidence_maps.front();
  if (is_tpn) add_auxiliary_head(graph, tapped, classes, options.dropout);
  if (debias.enabled) add_debias_branches(graph, tapped, classes, debias);
  return graph;
}

}  // namespace evact
