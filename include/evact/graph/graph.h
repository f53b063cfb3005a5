#pragma once

#include <array>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "evact/core/tensor.h"

namespace evact {

/// Time, height, width.
using Extent = std::array<int64_t, 3>;

struct Window {
  Extent kernel{1, 1, 1};
  Extent stride{1, 1, 1};
  Extent padding{0, 0, 0};
};

/// A window padded by (k - 1) / 2 on each axis.
Window padded(Extent kernel, Extent stride = {1, 1, 1});

// The operations. Every value is logically N,C,T,H,W; a vector has T = H = W = 1.
// An operation named U owns the parameters U.weight, U.bias and so on.
namespace op {

struct Input {
  int64_t channels = 3;
};
struct Conv {
  std::string name;
  int64_t channels = 0;
  Window window;
  bool has_bias = false;
  int64_t groups = 1;
};
struct BatchNorm {
  static constexpr double epsilon = 1e-5;
  static constexpr double momentum = 0.1;
  std::string name;
  /// Training, too, uses the running statistics, and leaves them as they are.
  bool fixed_statistics = false;
};
/// Over the channels of each position.
struct LayerNorm {
  static constexpr double epsilon = 1e-6;
  std::string name;
};
/// Multiplies each channel by its entry of the parameter `name`.
struct ChannelScale {
  std::string name;
};
struct Relu {};
struct Function {
  enum Kind { gelu, sqrt, log } kind;
};
/// Multiplies by a constant, and then adds one.
struct Shift {
  double amount = 0;
  double factor = 1;
};
/// A vector less `name`.mean, times `name`.scale.
struct Standardise {
  std::string name;
};
/// TSM's: the first eighth of the channels comes from the next time step, and the second from the one before.
/// Beyond the clip's ends they are zero.
struct TimeShift {
  static int64_t moved(int64_t channels) { return channels / 8; }
};
/// Of two values of one shape.
struct Add {};
/// Of two fp32 values. A side of 1 stretches to the other value's.
struct Arithmetic {
  enum Kind { subtract, multiply, divide } kind;
};
/// Of an fp32 value. The averaged sides become 1.
struct Mean {
  enum Over { channels, space } over;
};
/// Drops time steps from both ends.
struct Trim {
  int64_t first = 0;
  int64_t last = 0;
};
/// One fp32 channel that holds each position's row or column.
struct Coordinate {
  enum Axis { row, column } axis;
};
/// Makes each frame's patches one row, with `name`.cls_token in front, and adds `name`.position_embeddings,
/// whose square grid is resized bicubically to the frame's. The result is fp32.
struct Tokens {
  std::string name;
};
/// Undoes Tokens: drops the class token of the first input, and takes the grid of the second.
struct Patches {};
/// The class token of each frame, in fp32.
struct ClassToken {};
/// Among the tokens of each frame. The inputs are queries, keys and values.
struct Attention {
  int64_t heads = 1;
};
/// Joins channels.
struct Concat {};
struct MaxPool {
  Window window;
};
/// Without padding.
struct AveragePool {
  Window window;
};
/// Averages over time and space. It and all that follows run in fp32.
struct GlobalAverage {};
/// At each position.
struct Linear {
  std::string name;
  int64_t channels = 0;
  bool has_bias = true;
  /// Follows ".weight" and ".bias" in the parameters' names.
  std::string suffix;
};
/// From a vector times `name`.scale to each row of `name`.centres.
struct Distance {
  std::string name;
  int64_t channels = 0;
};
/// Acts in training only.
struct Dropout {
  double rate = 0;
};
/// Permutes time, alike for the whole batch. Acts in training only.
struct ShuffleTime {};

}  // namespace op

/// Consumers visit this exhaustively, so an operation that one of them lacks fails to compile.
using Op = std::variant<op::Input, op::Conv, op::BatchNorm, op::LayerNorm, op::ChannelScale, op::Relu,
                        op::Function, op::Shift, op::Standardise, op::TimeShift, op::Add, op::Arithmetic,
                        op::Mean, op::Trim, op::Coordinate, op::Tokens, op::Patches, op::ClassToken,
                        op::Attention, op::Concat, op::MaxPool, op::AveragePool, op::GlobalAverage,
                        op::Linear, op::Distance, op::Dropout, op::ShuffleTime>;

/// The position of the node that computes a value.
using Value = int;

struct Node {
  Op op;
  std::vector<Value> inputs;
  int64_t channels = 0;
};

/// How a parameter starts when there are no pretrained weights for it.
struct Init {
  enum Kind { constant, normal, uniform } kind = constant;
  double scale = 0;  // the value, the standard deviation or the bound
  double centre = 0;
};

struct Parameter {
  enum Role { learned, frozen, statistic };
  std::string name;
  Shape shape;
  Init init;
  Role role = learned;
  /// Training keeps each row at length 1.
  bool has_unit_rows = false;
};

/// The one description of a network, which training, the engine and export all read. Weights live apart from
/// it.
struct Graph {
  static constexpr Value input = 0;
  static constexpr int64_t input_channels = 3;

  explicit Graph(int64_t channels_in = input_channels) { add(op::Input{channels_in}, {}); }

  /// In an order in which they can run.
  std::vector<Node> nodes;
  std::vector<Parameter> parameters;
  /// Values that can be asked for by name.
  std::map<std::string, Value> outputs;
  /// The values in which an explanation looks for the place and time of the evidence.
  std::vector<Value> evidence_maps;

  Value add(Op op, std::vector<Value> inputs);
  /// Adds a parameter, unless an earlier operation that shares it has.
  void declare(Parameter parameter);
  int64_t channels(Value value) const { return nodes.at(value).channels; }
  /// The N,C,T,H,W shape of every value. Throws if the input is too small for some window.
  std::vector<Shape> shapes(const Shape& input_shape) const { return shapes_from({input_shape}); }
  /// For a graph with several inputs, in the order of their nodes.
  std::vector<Shape> shapes_from(const std::vector<Shape>& input_shapes) const;
  /// For every value, the last node that reads it; nodes.size() for the values in `kept`.
  std::vector<Value> last_uses(const std::vector<Value>& kept) const;
  /// For every value, how often it is read. Being an output counts once.
  std::vector<int> use_counts() const;
};

/// The debiasing branches and TPN's auxiliary head exist in training only, so a model keeps none of their
/// parameters.
inline bool is_training_parameter(std::string_view name) {
  return name.starts_with("debias_head.") || name.starts_with("neck.aux_head.");
}

/// Whether the feature depends on it.
inline bool is_backbone_parameter(std::string_view name) {
  return (name.starts_with("backbone.") || name.starts_with("neck.")) && !is_training_parameter(name);
}

/// What the engine needs for int8 is kept beside the weights, under this.
inline const std::string int8_prefix = "int8.";

/// The outputs that networks name.
namespace output {
inline const std::string logits = "logits";
/// The pooled input of the classifier.
inline const std::string feature = "feature";
/// The feature as the head sees it, in which scores measure likeness.
inline const std::string embedding = "embedding";
/// What some heads give besides logits.
inline const std::string details = "details";
inline const std::string auxiliary_logits = "neck.aux_head.logits";
/// Of the debiasing branches 1 to 3, which exist in training only.
inline std::string branch_logits(int branch) { return "debias_head.logits" + std::to_string(branch); }
inline std::string branch_feature(int branch) { return "debias_head.feature" + std::to_string(branch); }
}  // namespace output

}  // namespace evact
