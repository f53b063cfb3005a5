#include "evact/graph/passes.h"

#include <cmath>
#include <set>
#include <utility>

#include "evact/core/error.h"

namespace evact {
namespace {

/// Makes the readers of `value` read that node's input instead.
void bypass(Graph& graph, Value value) {
  const Value source = graph.nodes[value].inputs.front();
  for (Node& node : graph.nodes) {
    for (Value& read : node.inputs) read = read == value ? source : read;
  }
  for (auto& [name, read] : graph.outputs) read = read == value ? source : read;
}

void remove_dead_nodes(Graph& graph) {
  const auto count = static_cast<Value>(graph.nodes.size());
  std::vector<bool> needed(count);
  needed[Graph::input] = true;
  for (const auto& [name, value] : graph.outputs) needed[value] = true;
  for (Value value = count - 1; value >= 0; --value) {
    if (!needed[value]) continue;
    for (const Value read : graph.nodes[value].inputs) needed[read] = true;
  }

  std::vector<Node> nodes = std::exchange(graph.nodes, {});
  std::vector<Value> renumbered(count);
  for (Value value = 0; value < count; ++value) {
    if (!needed[value]) continue;
    for (Value& read : nodes[value].inputs) read = renumbered[read];
    renumbered[value] = graph.add(std::move(nodes[value].op), std::move(nodes[value].inputs));
  }
  for (auto& [name, value] : graph.outputs) value = renumbered[value];
}

void remove_training_operations(Graph& graph) {
  for (Value value = 0; value < std::ssize(graph.nodes); ++value) {
    const Op& op = graph.nodes[value].op;
    if (std::holds_alternative<op::Dropout>(op) || std::holds_alternative<op::ShuffleTime>(op))
      bypass(graph, value);
  }
  remove_dead_nodes(graph);
}

/// `conv` is a convolution or a linear layer.
void fold_into(const auto& conv, const op::BatchNorm& norm, Weights& weights) {
  const auto of_norm = [&](const char* suffix) { return weights.at(norm.name + suffix).values(); };
  const auto scale = of_norm(".weight");
  const auto shift = of_norm(".bias");
  const auto mean = of_norm(".running_mean");
  const auto variance = of_norm(".running_var");
  const Tensor kernel = weights.at(conv.name + ".weight").clone();
  const Tensor bias({conv.channels});
  for (int64_t c = 0; c < conv.channels; ++c) {
    const double factor = scale[c] / std::sqrt(variance[c] + op::BatchNorm::epsilon);
    for (float& value : kernel.row(c)) {
      value = static_cast<float>(value * factor);
      // Dead channels of pretrained networks fold to subnormal numbers, on which CPUs are slow.
      if (std::fpclassify(value) == FP_SUBNORMAL) value = 0;
    }
    bias.values()[c] = static_cast<float>(shift[c] - mean[c] * factor);
  }
  weights[conv.name + ".weight"] = kernel;
  weights[conv.name + ".bias"] = bias;
}

void fold_batch_norms(Graph& graph, Weights& weights) {
  std::set<std::string> folded;  // several nodes may share their parameters
  const std::vector<int> uses = graph.use_counts();
  for (Value value = 0; value < std::ssize(graph.nodes); ++value) {
    const auto* norm = std::get_if<op::BatchNorm>(&graph.nodes[value].op);
    if (norm == nullptr) continue;
    const Value source = graph.nodes[value].inputs.front();
    const auto fold = [&]<class Layer>(Layer& layer) {
      if constexpr (requires { layer.has_bias; }) {
        if (!std::exchange(layer.has_bias, true) && uses[source] == 1) {
          if (folded.insert(layer.name).second) fold_into(layer, *norm, weights);
          return;
        }
      }
      throw Error("{} does not follow a layer of its own without a bias, so it cannot be folded", norm->name);
    };
    std::visit(fold, graph.nodes[source].op);
    bypass(graph, value);
  }
  remove_dead_nodes(graph);
}

// The folded layer gets a new name, because several nodes may share the original's parameters.
void fold_channel_scales(Graph& graph, Weights& weights) {
  const std::vector<int> uses = graph.use_counts();
  for (Value value = 0; value < std::ssize(graph.nodes); ++value) {
    const auto* scale = std::get_if<op::ChannelScale>(&graph.nodes[value].op);
    if (scale == nullptr) continue;
    const Value source = graph.nodes[value].inputs.front();
    auto* linear = std::get_if<op::Linear>(&graph.nodes[source].op);
    if (linear == nullptr || uses[source] > 1) {
      throw Error("{} does not follow a linear layer of its own, so it cannot be folded", scale->name);
    }
    const std::string original = std::exchange(linear->name, linear->name + ".scaled");
    const std::span<const float> factors = weights.at(scale->name).values();
    for (const char* suffix : {".weight", ".bias"}) {
      if (weights.contains(linear->name + suffix)) continue;
      const Tensor& folded = weights[linear->name + suffix] = weights.at(original + suffix).clone();
      for (int64_t c = 0; c < linear->channels; ++c) {
        for (float& entry : folded.row(c)) entry *= factors[c];
      }
    }
    bypass(graph, value);
  }
  remove_dead_nodes(graph);
}

// A pool that is one step deep but strides in time only drops time steps. The convolution before it can
// stride over them instead, which halves I3D's stem.
void skip_unread_time_steps(Graph& graph) {
  const std::vector<int> uses = graph.use_counts();
  for (Node& node : graph.nodes) {
    auto* pool = std::get_if<op::MaxPool>(&node.op);
    if (pool == nullptr || pool->window.kernel[0] != 1 || pool->window.padding[0] != 0) continue;
    Value source = node.inputs.front();
    while (uses[source] == 1 && std::holds_alternative<op::Relu>(graph.nodes[source].op)) {
      source = graph.nodes[source].inputs.front();
    }
    auto* conv = std::get_if<op::Conv>(&graph.nodes[source].op);
    if (conv != nullptr && uses[source] == 1)
      conv->window.stride[0] *= std::exchange(pool->window.stride[0], 1);
  }
}

}  // namespace

InferenceGraph simplify_for_inference(Graph graph, Weights weights, const std::vector<std::string>& outputs) {
  std::map<std::string, Value> kept;
  for (const std::string& name : outputs) kept[name] = graph.outputs.at(name);
  graph.outputs = std::move(kept);
  graph.parameters.clear();
  graph.evidence_maps.clear();
  remove_training_operations(graph);
  fold_batch_norms(graph, weights);
  fold_channel_scales(graph, weights);
  skip_unread_time_steps(graph);
  return {std::move(graph), std::move(weights)};
}

}  // namespace evact
