#include "evact/graph/steps.h"

#include <algorithm>
#include <optional>

#include "evact/core/overloaded.h"

namespace evact {
namespace {

/// Whether each time step of the result comes from one step of the inputs, wherever the window starts.
bool works_by_step(const Op& op) {
  return std::visit(
      Overloaded{[](const op::GlobalAverage&) { return false; }, [](const op::TimeShift&) { return false; },
                 [](const auto& other) {
                   if constexpr (requires { other.window; }) {
                     const auto& [kernel, stride, padding] = other.window;
                     return kernel[0] == 1 && stride[0] == 1 && padding[0] == 0;
                   }
                   return true;
                 }},
      op);
}

class Cutter {
 public:
  explicit Cutter(const Graph& graph) : graph_(graph) {
    result_.step = Graph(graph.channels(Graph::input));
    result_.window.nodes.clear();
    for (Value value = Graph::input + 1; value < std::ssize(graph.nodes); ++value) {
      if (!add_to_step(value)) add_to_window(value);
    }
    for (const auto& [name, value] : graph.outputs) result_.window.outputs[name] = in_window(value);
  }

  SteppedGraph result() && { return std::move(result_); }

 private:
  /// A value of the step graph. It needs `history` frames before the newest.
  struct Stepped {
    Value value = Graph::input;
    int64_t history = 0;
  };

  bool add_to_step(Value value) {
    const Node& node = graph_.nodes[value];
    const auto first = stepped_.find(node.inputs.front());
    if (first == stepped_.end() || !works_by_step(node.op)) return false;
    const auto [source, history] = first->second;
    if (const auto* trim = std::get_if<op::Trim>(&node.op)) {
      stepped_[value] = {trim->last == 0 ? source : delayed(first->first, trim->last),
                         history + trim->first + trim->last};
      return true;
    }
    std::vector<Value> inputs;
    for (const Value input : node.inputs) {
      const auto found = stepped_.find(input);
      if (found == stepped_.end() || found->second.history != history) return false;
      inputs.push_back(found->second.value);
    }
    stepped_[value] = {result_.step.add(node.op, inputs), history};
    return true;
  }

  void add_to_window(Value value) {
    const Node& node = graph_.nodes[value];
    std::vector<Value> inputs;
    const auto source = stepped_.find(node.inputs.front());
    if (std::holds_alternative<op::GlobalAverage>(node.op) && source != stepped_.end()) {
      // Averaging over space is a step's work, and leaves little to keep.
      const Value mean = result_.step.add(op::Mean{op::Mean::space}, {source->second.value});
      inputs.push_back(recalled(value, {mean, source->second.history}));
    } else {
      for (const Value input : node.inputs) inputs.push_back(in_window(input));
    }
    windowed_[value] = result_.window.add(node.op, inputs);
  }

  Value in_window(Value value) {
    if (!windowed_.contains(value)) windowed_[value] = recalled(value, stepped_.at(value));
    return windowed_.at(value);
  }

  Value delayed(Value value, int64_t steps) {
    keep(value, stepped_.at(value));
    result_.step_inputs.push_back({value, steps});
    return result_.step.add(op::Input{graph_.channels(value)}, {});
  }

  Value recalled(Value value, Stepped stepped) {
    keep(value, stepped);
    result_.window_inputs.push_back({value, stepped.history});
    return result_.window.add(op::Input{graph_.channels(value)}, {});
  }

  void keep(Value value, Stepped stepped) {
    if (value != Graph::input) result_.step.outputs[SteppedGraph::name_of(value)] = stepped.value;
  }

  const Graph& graph_;
  SteppedGraph result_;
  std::map<Value, Stepped> stepped_{{Graph::input, {}}};
  std::map<Value, Value> windowed_;
};

}  // namespace

SteppedGraph cut_into_steps(const Graph& graph) { return Cutter(graph).result(); }

}  // namespace evact
