#include "evact/graph/graph.h"

#include <algorithm>

#include "evact/core/error.h"
#include "evact/core/overloaded.h"

namespace evact {

Window padded(Extent kernel, Extent stride) {
  return {kernel, stride, {(kernel[0] - 1) / 2, (kernel[1] - 1) / 2, (kernel[2] - 1) / 2}};
}

Value Graph::add(Op op, std::vector<Value> inputs) {
  const int64_t count = std::visit(
      Overloaded{
          [&](const op::Concat&) {
            int64_t sum = 0;
            for (const Value part : inputs) sum += channels(part);
            return sum;
          },
          [&](const op::Arithmetic&) { return std::max(channels(inputs[0]), channels(inputs[1])); },
          [&](const op::Mean& mean) { return mean.over == op::Mean::channels ? 1 : channels(inputs[0]); },
          [](const op::Coordinate&) { return int64_t{1}; },
          [&](const auto& other) {
            if constexpr (requires { other.channels; }) return other.channels;
            return channels(inputs.front());
          }},
      op);
  nodes.push_back({std::move(op), std::move(inputs), count});
  return static_cast<Value>(nodes.size()) - 1;
}

void Graph::declare(Parameter parameter) {
  if (std::ranges::count(parameters, parameter.name, &Parameter::name) == 0)
    parameters.push_back(std::move(parameter));
}

std::vector<Shape> Graph::shapes_from(const std::vector<Shape>& input_shapes) const {
  const Shape& input_shape = input_shapes.at(0);
  size_t inputs_met = 0;
  std::vector<Shape> result;
  for (const Node& node : nodes) {
    Shape shape = node.inputs.empty() ? input_shapes.at(inputs_met++) : result[node.inputs.front()];
    const Shape second = node.inputs.size() > 1 ? result[node.inputs[1]] : Shape();
    const auto slide = [&](const Window& window) {
      for (size_t axis = 0; axis < 3; ++axis) {
        const int64_t room = shape[axis + 2] + 2 * window.padding[axis] - window.kernel[axis];
        if (room < 0) {
          throw Error("clips of {} frames of {}x{} pixels are too {} for this network", input_shape[2],
                      input_shape[4], input_shape[3], axis == 0 ? "short" : "small");
        }
        shape[axis + 2] = room / window.stride[axis] + 1;
      }
    };
    const auto set_frame = [&](int64_t height, int64_t width) {
      shape = {shape[0], 0, shape[2], height, width};
    };
    std::visit(
        Overloaded{[&](const op::GlobalAverage&) { shape = {shape[0], 0, 1, 1, 1}; },
                   [&](const op::Trim& trim) { slide({.kernel = {trim.first + trim.last + 1, 1, 1}}); },
                   [&](const op::Tokens&) { set_frame(1, 1 + shape[3] * shape[4]); },
                   [&](const op::Patches&) { set_frame(second[3], second[4]); },
                   [&](const op::ClassToken&) { set_frame(1, 1); },
                   [&](const op::Mean& mean) {
                     if (mean.over == op::Mean::space) set_frame(1, 1);
                   },
                   [&](const op::Arithmetic&) {
                     for (size_t axis = 0; axis < shape.size(); ++axis)
                       shape[axis] = std::max(shape[axis], second[axis]);
                   },
                   [&](const auto& other) {
                     if constexpr (requires { other.window; }) slide(other.window);
                   }},
        node.op);
    shape[1] = node.channels;
    result.push_back(std::move(shape));
  }
  return result;
}

std::vector<Value> Graph::last_uses(const std::vector<Value>& kept) const {
  const auto end = static_cast<Value>(nodes.size());
  std::vector<Value> last(end);
  for (Value value = 0; value < end; ++value) {
    last[value] = value;
    for (const Value read : nodes[value].inputs) last[read] = value;
  }
  for (const Value value : kept) last[value] = end;
  return last;
}

std::vector<int> Graph::use_counts() const {
  std::vector<int> counts(nodes.size());
  for (const Node& node : nodes) {
    for (const Value read : node.inputs) ++counts[read];
  }
  for (const auto& [name, value] : outputs) ++counts[value];
  return counts;
}

}  // namespace evact
