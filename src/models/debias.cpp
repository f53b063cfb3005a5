#include "debias.h"

#include "layers.h"

namespace evact {

void add_debias_branches(Graph& graph, Value x, int classes, const DebiasBranches& options) {
  const Layers add{graph};
  const int64_t channels = options.channels > 0 ? options.channels : 2 * graph.channels(x);

  const auto add_branch = [&](int number, Value source, bool sees_time) {
    const std::string name = "debias_head.f" + std::to_string(number);
    const std::string unit = name + (sees_time ? "_conv3d" : "_conv2d");
    const int64_t time = sees_time ? options.temporal_kernel : 1;
    const Layers kernels{
        .graph = graph, .start = sees_time ? Layers::xavier : Layers::kaiming, .flat_kernels = !sees_time};
    const Value convolved = kernels.conv(unit, source, channels, {{time, 3, 3}, {1, 2, 2}, {0, 1, 1}});
    const Value feature = graph.add(op::GlobalAverage{}, {add.relu(add.norm(unit, convolved))});
    graph.outputs[output::branch_feature(number)] = feature;
    graph.outputs[output::branch_logits(number)] =
        add.classifier(name + "_fc", feature, classes, options.dropout);
  };

  add_branch(1, x, true);
  if (options.shuffled_branch) add_branch(2, graph.add(op::ShuffleTime{}, {x}), true);
  if (options.frame_branch) add_branch(3, x, false);
}

}  // namespace evact
