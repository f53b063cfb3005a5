#include "fusion.h"

#include <algorithm>

namespace evact {

std::vector<FusedStep> fuse(const Graph& graph) {
  const auto count = static_cast<Value>(graph.nodes.size());
  std::vector<Value> outputs;
  for (Value value = 0; value < count; ++value) {
    if (graph.nodes[value].inputs.empty())
      outputs.push_back(value);  // nor is the caller's memory written over
  }
  for (const auto& [name, value] : graph.outputs) outputs.push_back(value);
  const std::vector<Value> last_use = graph.last_uses(outputs);
  const std::vector<int> uses = graph.use_counts();

  // Whether the next node is an `Op` and the only reader of `value`.
  const auto feeds_only = [&]<class Op>(Value value, Op) {
    return uses[value] == 1 && last_use[value] == value + 1 && value + 1 < count &&
           std::holds_alternative<Op>(graph.nodes[value + 1].op);
  };

  std::vector<FusedStep> steps;
  for (Value value = 0; value < count; ++value) {
    FusedStep step{.node = value};
    const Op& op = graph.nodes[value].op;
    if (std::holds_alternative<op::Conv>(op) || std::holds_alternative<op::Linear>(op)) {
      if (feeds_only(value, op::Add{})) {
        const Value residual = std::ranges::min(graph.nodes[value + 1].inputs);
        if (last_use[residual] == value + 1 && residual != graph.nodes[value].inputs.front()) {
          step.residual = residual;
          ++value;
        }
      }
      if (feeds_only(value, op::Relu{}) || feeds_only(value, op::Function{})) step.activation = ++value;
    }
    step.result = value;
    steps.push_back(step);
  }
  return steps;
}

}  // namespace evact
