#include "evact/graph/graph.h"

#include "evact/core/error.h"
#include "evact/core/overloaded.h"

namespace evact {

Window padded(Extent kernel, Extent stride) {
  return {kernel, stride, {(kernel[0] - 1) / 2, (kernel[1] - 1) / 2, (kernel[2] - 1) / 2}};
}

Value Graph::add(Op op, std::vector<Value> inputs) {
  nodes.push_back({std::move(op), std::move(inputs)});
  return static_cast<Value>(nodes.size()) - 1;
}

int64_t Graph::channels(Value value) const {
  const Node& node = nodes.at(value);
  return std::visit(Overloaded{[](const op::Input&) { return input_channels; },
                               [](const op::Conv& conv) { return conv.channels; },
                               [](const op::Linear& linear) { return linear.channels; },
                               [&](const op::Concat&) {
                                 int64_t sum = 0;
                                 for (const Value part : node.inputs) sum += channels(part);
                                 return sum;
                               },
                               [&](const auto&) { return channels(node.inputs.front()); }},
                    node.op);
}

std::vector<Shape> Graph::shapes(const Shape& input_shape) const {
  std::vector<Shape> result;
  for (const Node& node : nodes) {
    Shape shape = node.inputs.empty() ? input_shape : result[node.inputs.front()];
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
    std::visit(Overloaded{[&](const op::Conv& conv) { slide(conv.window); },
                          [&](const op::MaxPool& pool) { slide(pool.window); },
                          [&](const op::GlobalAverage&) { shape = {shape[0], shape[1], 1, 1, 1}; },
                          [](const auto&) {}},
               node.op);
    shape[1] = channels(static_cast<Value>(result.size()));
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
