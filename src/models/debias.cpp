#include "debias.h"

#include "layers.h"

namespace evact {

void add_debias_branches(Graph& graph, Value x, int classes, const DebiasBranches& options) {
  const Layers add{graph};
  const int64_t inputs = graph.channels(x);
  const int64_t channels = options.channels > 0 ? options.channels : 2 * inputs;

  const auto add_branch = [&](int number, Value source, bool sees_time) {
    const std::string name = "debias_head.f" + std::to_string(number);
    const std::string unit = name + (sees_time ? "_conv3d" : "_conv2d");
    const int64_t time = sees_time ? options.temporal_kernel : 1;
    const Value convolved = add.conv(unit, source, channels, {{time, 3, 3}, {1, 2, 2}, {0, 1, 1}});
    Parameter& kernel = graph.parameters.back();
    if (sees_time) {
      const auto fans = static_cast<double>((inputs + channels) * time * 3 * 3);
      kernel.init = {Init::uniform, std::sqrt(6 / fans)};  // Xavier
    } else {
      kernel.shape = {channels, inputs, 3, 3};  // the reference stores this one as a 2D kernel
    }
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
