#include "translate.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "evact/core/error.h"

namespace evact {
namespace {

using Name = OnnxBuilder::Name;

/// ONNX convolves and pools N,C,T,H,W, and multiplies and normalises N,T,H,W,C.
enum class Order { channels_first, channels_last };

struct Written {
  Name name;
  Order order = Order::channels_last;
};

Shape list(const Extent& extent) { return {extent.begin(), extent.end()}; }

Tensor transposed(const Tensor& matrix) {
  Tensor result({matrix.shape()[1], matrix.shape()[0]});
  for (int64_t row = 0; row < matrix.shape()[0]; ++row) {
    for (int64_t column = 0; const float value : matrix.row(row)) result.row(column++)[row] = value;
  }
  return result;
}

/// Writes one node.
struct Translator {
  const InferenceGraph& network;
  const Node& node;
  const std::vector<Written>& values;
  OnnxBuilder& onnx;

  Name transpose(const Name& x, const Shape& axes) const {
    return onnx.node("Transpose", {x}, {{"perm", axes}});
  }
  Name reshape(const Name& x, const Shape& shape) const {
    return onnx.node("Reshape", {x, onnx.integers(shape)});
  }
  Name slice(const Name& x, int64_t axis, int64_t start, int64_t end = INT64_MAX) const {
    return onnx.node("Slice", {x, onnx.integers({start}), onnx.integers({end}), onnx.integers({axis})});
  }
  Name mean(const Name& x, const Shape& axes) const {
    return onnx.node("ReduceMean", {x, onnx.integers(axes)});
  }
  Name join(const std::vector<Name>& parts, int64_t axis) const {
    return onnx.node("Concat", parts, {{"axis", axis}});
  }
  Name shape_of(const Name& x) const { return onnx.node("Shape", {x}); }
  Name times(const Name& x, double factor) const { return onnx.node("Mul", {x, onnx.single(factor)}); }
  const Tensor& stored(const std::string& name) const { return network.weights.at(name); }
  Name weight(const std::string& name) const { return onnx.weight(name, stored(name)); }

  Name input(Order order, size_t number = 0) const {
    const Written& value = values[node.inputs.at(number)];
    if (value.order == order) return value.name;
    return transpose(value.name, order == Order::channels_last ? Shape{0, 2, 3, 4, 1} : Shape{0, 4, 1, 2, 3});
  }
  Name last(size_t number = 0) const { return input(Order::channels_last, number); }
  Order as_it_comes() const { return values[node.inputs.front()].order; }

  /// All inputs, in the order that the first one has.
  Written in_any_order(const std::string& type, const OnnxBuilder::Attributes& attributes = {}) const {
    std::vector<Name> inputs;
    for (size_t number = 0; number < node.inputs.size(); ++number)
      inputs.push_back(input(as_it_comes(), number));
    return {onnx.node(type, inputs, attributes), as_it_comes()};
  }

  Written slide(const std::string& type, const Window& window, std::vector<Name> weights = {},
                OnnxBuilder::Attributes attributes = {}) const {
    const auto [t, h, w] = window.padding;
    weights.insert(weights.begin(), input(Order::channels_first));
    attributes.insert({{"kernel_shape", list(window.kernel)},
                       {"strides", list(window.stride)},
                       {"pads", Shape{t, h, w, t, h, w}}});
    return {onnx.node(type, weights, attributes), Order::channels_first};
  }

  Written operator()(const op::Conv& conv) const {
    const auto [t, h, w] = conv.window.kernel;
    const Shape shape{conv.channels, network.graph.channels(node.inputs.front()) / conv.groups, t, h, w};
    std::vector<Name> weights{
        onnx.weight(conv.name + ".weight", stored(conv.name + ".weight").reshaped(shape))};
    if (conv.has_bias) weights.push_back(weight(conv.name + ".bias"));
    return slide("Conv", conv.window, weights, {{"group", conv.groups}});
  }
  Written operator()(const op::MaxPool& pool) const { return slide("MaxPool", pool.window); }
  Written operator()(const op::AveragePool& pool) const { return slide("AveragePool", pool.window); }
  Written operator()(const op::Relu& /*relu*/) const { return in_any_order("Relu"); }
  Written operator()(const op::Add& /*add*/) const { return in_any_order("Add"); }
  Written operator()(const op::Concat& /*concat*/) const {
    return in_any_order("Concat", {{"axis", int64_t{as_it_comes() == Order::channels_first ? 1 : 4}}});
  }
  Written operator()(const op::GlobalAverage& /*average*/) const {
    return {
        mean(input(as_it_comes()), as_it_comes() == Order::channels_first ? Shape{2, 3, 4} : Shape{1, 2, 3}),
        as_it_comes()};
  }
  Written operator()(const op::Arithmetic& arithmetic) const {
    if (arithmetic.kind == op::Arithmetic::subtract) return in_any_order("Sub");
    return in_any_order(arithmetic.kind == op::Arithmetic::multiply ? "Mul" : "Div");
  }

  Written operator()(const op::Function& function) const {
    if (function.kind != op::Function::gelu)
      return in_any_order(function.kind == op::Function::sqrt ? "Sqrt" : "Log");
    const Name x = last();
    const Name erf = onnx.node("Erf", {onnx.node("Div", {x, onnx.single(std::numbers::sqrt2)})});
    return {times(onnx.node("Mul", {x, onnx.node("Add", {erf, onnx.single(1)})}), 0.5)};
  }

  Written operator()(const op::Shift& shift) const {
    return {onnx.node("Add",
                      {shift.factor == 1 ? last() : times(last(), shift.factor), onnx.single(shift.amount)})};
  }
  Written operator()(const op::Standardise& vector) const {
    return {onnx.node(
        "Mul", {onnx.node("Sub", {last(), weight(vector.name + ".mean")}), weight(vector.name + ".scale")})};
  }

  Written operator()(const op::TimeShift& /*shift*/) const {
    const int64_t moved = op::TimeShift::moved(node.channels);
    const Name x = input(Order::channels_first);
    const auto padded = [&](int64_t first) {
      return onnx.node("Pad",
                       {slice(x, 1, first, first + moved), onnx.integers({0, 0, 1, 0, 0, 0, 0, 1, 0, 0})});
    };
    return {join({slice(padded(0), 2, 2), slice(padded(moved), 2, 0, -2), slice(x, 1, 2 * moved)}, 1),
            Order::channels_first};
  }
  Written operator()(const op::Mean& over) const {
    return {mean(last(), over.over == op::Mean::channels ? Shape{4} : Shape{2, 3})};
  }
  Written operator()(const op::Trim& trim) const {
    return {slice(last(), 1, trim.first, trim.last > 0 ? -trim.last : INT64_MAX)};
  }

  Written operator()(const op::Coordinate& coordinate) const {
    const Name ones = onnx.node("Expand", {onnx.single(1), shape_of(slice(last(), 4, 0, 1))});
    const Name axis = onnx.integer(coordinate.axis == op::Coordinate::row ? 2 : 3);
    return {onnx.node("CumSum", {ones, axis}, {{"exclusive", int64_t{1}}})};
  }

  Written operator()(const op::LayerNorm& norm) const {
    return {onnx.node("LayerNormalization",
                      {last(), weight(norm.name + ".weight"), weight(norm.name + ".bias")},
                      {{"epsilon", static_cast<float>(op::LayerNorm::epsilon)}})};
  }

  Written operator()(const op::Linear& linear) const {
    const std::string name = linear.name + ".weight" + linear.suffix;
    const Name product = onnx.node("MatMul", {last(), onnx.weight(name, transposed(stored(name)))});
    return {linear.has_bias ? onnx.node("Add", {product, weight(linear.name + ".bias" + linear.suffix)})
                            : product};
  }

  Written operator()(const op::Distance& distance) const {
    const Name point = onnx.node("Mul", {last(), weight(distance.name + ".scale")});
    const Name gaps = onnx.node("Sub", {point, weight(distance.name + ".centres")});  // N,1,1,K,C
    return {reshape(onnx.node("ReduceL2", {gaps, onnx.integers({4})}), {0, 1, 1, 1, -1})};
  }

  Written operator()(const op::Tokens& tokens) const {
    const int64_t channels = node.channels;
    const Name table = weight(tokens.name + ".position_embeddings");
    const int64_t side = std::lround(std::sqrt(stored(tokens.name + ".position_embeddings").shape()[1] - 1));
    const Name x = last();
    const Name grid = transpose(reshape(slice(table, 1, 1), {1, side, side, channels}), {0, 3, 1, 2});
    const Name sizes = join({onnx.integers({1, channels}), slice(shape_of(x), 0, 2, 4)}, 0);
    const Name positions = onnx.node("Resize", {grid, "", "", sizes}, {{"mode", std::string("cubic")}});
    const Name patches =
        reshape(onnx.node("Add", {x, transpose(positions, {0, 2, 3, 1})}), {0, 0, 1, -1, channels});
    const Name first = onnx.node("Add", {weight(tokens.name + ".cls_token"), slice(table, 1, 0, 1)});
    return {join({onnx.node("Expand", {first, shape_of(slice(patches, 3, 0, 1))}), patches}, 3)};
  }

  Written operator()(const op::Patches& /*patches*/) const {
    return {onnx.node("Reshape", {slice(last(), 3, 1), shape_of(last(1))})};
  }

  Written operator()(const op::ClassToken& /*token*/) const { return {slice(last(), 3, 0, 1)}; }

  Written operator()(const op::Attention& attention) const {
    const int64_t depth = node.channels / attention.heads;
    const auto heads = [&](size_t number, const Shape& axes) {  // from frames, tokens, heads, depth
      const Name frames =
          onnx.node("Reshape", {last(number), join({onnx.integers({-1}), slice(shape_of(last()), 0, 3, 4),
                                                    onnx.integers({attention.heads, depth})},
                                                   0)});
      return transpose(frames, axes);
    };
    const Name queries = times(heads(0, {0, 2, 1, 3}), 1 / std::sqrt(depth));
    const Name shares = onnx.node("Softmax", {onnx.node("MatMul", {queries, heads(1, {0, 2, 3, 1})})});
    const Name mixed = onnx.node("MatMul", {shares, heads(2, {0, 2, 1, 3})});
    return {onnx.node("Reshape", {transpose(mixed, {0, 2, 1, 3}), shape_of(last())})};
  }

  [[noreturn]] static Written removed() {
    throw Error("export needs a graph that is simplified for inference");
  }
  Written operator()(const op::Input& /*input*/) const { return removed(); }
  Written operator()(const op::BatchNorm& /*norm*/) const { return removed(); }
  Written operator()(const op::ChannelScale& /*scale*/) const { return removed(); }
  Written operator()(const op::Dropout& /*dropout*/) const { return removed(); }
  Written operator()(const op::ShuffleTime& /*shuffle*/) const { return removed(); }
};

}  // namespace

std::map<std::string, Name> translate(const InferenceGraph& network, const Name& clips,
                                      OnnxBuilder& builder) {
  std::vector<Written> values{{clips, Order::channels_first}};
  for (const Node& node : std::span(network.graph.nodes).subspan(1))
    values.push_back(std::visit(Translator{network, node, values, builder}, node.op));
  std::map<std::string, Name> outputs;
  for (const auto& [name, value] : network.graph.outputs)
    outputs[name] = builder.node("Flatten", {values[value].name});
  return outputs;
}

}  // namespace evact
