#include "pyramid.h"

#include <numeric>

#include "layers.h"

namespace evact {
namespace {

const Window halving = padded({1, 3, 3}, {1, 2, 2});

}  // namespace

Value add_temporal_pyramid(Graph& graph, Value third, Value fourth) {
  const Layers add{.graph = graph, .start = Layers::xavier};
  const int64_t wide = graph.channels(fourth);
  const int64_t narrow = wide / 2;
  const int64_t groups = std::gcd(narrow, 32);
  const auto named = [&](const std::string& name, Value value) { return graph.outputs[name] = value; };

  const auto reduce_time = [&](const std::string& name, Value x) {
    constexpr Extent frames{pyramid_frames, 1, 1};
    x = add.conv(name + ".conv", x, narrow, padded({3, 1, 1}), groups);
    return named(name, graph.add(op::MaxPool{{frames, frames}}, {x}));
  };
  const auto fuse = [&](const std::string& name, Value lower, Value upper) {
    const Value first = add.conv_norm_relu(name + ".downsamples.0.conv", lower, narrow, {}, groups);
    const Value second = add.conv_norm_relu(name + ".downsamples.1.conv", upper, narrow, {}, groups);
    return named(
        name, add.conv_norm_relu(name + ".fusion_conv", graph.add(op::Concat{}, {first, second}), wide, {}));
  };

  const std::string alignment = "neck.spatial_modulation.spatial_modulation.0.0";
  const Value aligned = named(alignment, add.conv_norm_relu(alignment, third, wide, halving));
  const Value lower = reduce_time("neck.temporal_modulation_ops.0", aligned);
  const Value upper = reduce_time("neck.temporal_modulation_ops.1", fourth);

  const Value both = graph.add(op::Add{}, {lower, upper});
  const Value top_down = fuse("neck.level_fusion_1", both, upper);
  const Value raised =
      named("neck.downsample_ops.0", add.conv("neck.downsample_ops.0.conv", both, narrow, padded({3, 1, 1})));
  const Value bottom_up = fuse("neck.level_fusion_2", both, graph.add(op::Add{}, {upper, raised}));
  const Value joined = graph.add(op::Concat{}, {top_down, bottom_up});
  return named("neck.pyramid_fusion", add.conv_norm_relu("neck.pyramid_fusion", joined, wide, {}));
}

void add_auxiliary_head(Graph& graph, Value third, int classes, double dropout) {
  const Layers add{.graph = graph, .start = Layers::xavier};
  const Value map = add.conv_norm_relu("neck.aux_head.conv", third, 2 * graph.channels(third), halving);
  graph.outputs[output::auxiliary_logits] =
      add.classifier("neck.aux_head.fc", graph.add(op::GlobalAverage{}, {map}), classes, dropout);
}

}  // namespace evact
