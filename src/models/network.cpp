#include "evact/models/network.h"

#include <algorithm>

#include "debias.h"
#include "layers.h"
#include "motion.h"
#include "resnet.h"

namespace evact {
namespace {

// These give the feature, and make their last feature maps the evidence maps, the main one first.

Value add_i3d(Graph& graph, const NetworkOptions& options) {
  const auto [conv_stride, pool_stride, second_pool] = options.temporal_strides;
  ResNetPathway resnet(graph, "backbone.", options);
  Value x = resnet.stage(1, resnet.stem(Graph::input, conv_stride, pool_stride));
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

void add_head(Graph& graph, int classes, Head head, double dropout) {
  const Value feature = graph.outputs.at(output::feature);
  Value logits = Layers{graph}.classifier(classifier_name, feature, classes, dropout);
  if (head == Head::distance) {
    const auto distance = [&](const std::string& name, int64_t centres) {
      graph.declare({name + ".scale", {graph.channels(feature)}, {}, Parameter::statistic});
      graph.declare({name + ".centres", {centres, graph.channels(feature)}, {}, Parameter::statistic});
      return graph.add(op::Distance{name, centres}, {feature});
    };
    const Layers add{graph, Parameter::statistic};
    const Value scene_cost = add.relu(add.linear(scene_cost_name, distance(scene_distance_name, 1), 1, {}));
    const Value stillness_cost = add.relu(add.linear(stillness_cost_name, feature, 1, {}));
    for (const Value cost : {distance(distance_name, classes), scene_cost, stillness_cost}) {
      logits = graph.add(op::Arithmetic{op::Arithmetic::subtract}, {logits, cost});
    }
  }
  graph.outputs[output::logits] = logits;
}

}  // namespace

Encoder describe_encoder(const NetworkOptions& options) {
  if (options.backbone == Backbone::vit) return describe_motion_encoder(options);
  Encoder encoder;
  Graph& graph = encoder.graph;
  graph.outputs[output::feature] =
      options.backbone == Backbone::i3d ? add_i3d(graph, options) : add_slowfast(graph, options);
  encoder.parts = {{encoder.channels()}};
  return encoder;
}

Graph describe_head(int64_t channels, int classes, Head head) {
  Graph graph(channels);
  graph.outputs[output::feature] = Graph::input;
  add_head(graph, classes, head, 0);
  return graph;
}

Graph describe_network(const NetworkOptions& options, int classes, const DebiasBranches& debias) {
  Graph graph = describe_encoder(options).graph;
  add_head(graph, classes, options.head, options.dropout);
  if (debias.enabled) add_debias_branches(graph, graph.evidence_maps.front(), classes, debias);
  return graph;
}

}  // namespace evact
