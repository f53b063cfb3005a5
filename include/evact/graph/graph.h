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

struct Input {};
struct Conv {
  std::string name;
  int64_t channels = 0;
  Window window;
  bool has_bias = false;
};
struct BatchNorm {
  static constexpr double epsilon = 1e-5;
  static constexpr double momentum = 0.1;
  std::string name;
  /// Training, too, uses the running statistics, and leaves them as they are.
  bool fixed_statistics = false;
};
struct Relu {};
struct Add {};
/// Joins channels.
struct Concat {};
struct MaxPool {
  Window window;
};
/// Averages over time and space. It and all that follows run in fp32.
struct GlobalAverage {};
struct Linear {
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
using Op = std::variant<op::Input, op::Conv, op::BatchNorm, op::Relu, op::Add, op::Concat, op::MaxPool,
                        op::GlobalAverage, op::Linear, op::Dropout, op::ShuffleTime>;

/// The position of the node that computes a value.
using Value = int;

struct Node {
  Op op;
  std::vector<Value> inputs;
};

/// How a parameter starts when there are no pretrained weights for it.
struct Init {
  enum Kind { constant, normal, uniform } kind = constant;
  double scale = 0;  // the value, the standard deviation or the bound
};

struct Parameter {
  enum Role { learned, frozen, statistic };
  std::string name;
  Shape shape;
  Init init;
  Role role = learned;
};

/// The one description of a network, which training and the engine both read. Weights live apart from it.
struct Graph {
  static constexpr Value input = 0;
  static constexpr int64_t input_channels = 3;

  /// In an order in which they can run.
  std::vector<Node> nodes{{op::Input{}, {}}};
  std::vector<Parameter> parameters;
  /// Values that can be asked for by name.
  std::map<std::string, Value> outputs;

  Value add(Op op, std::vector<Value> inputs);
  int64_t channels(Value value) const;
  /// The N,C,T,H,W shape of every value. Throws if the input is too small for some window.
  std::vector<Shape> shapes(const Shape& input_shape) const;
  /// For every value, the last node that reads it; nodes.size() for the values in `kept`.
  std::vector<Value> last_uses(const std::vector<Value>& kept) const;
  /// For every value, how often it is read. Being an output counts once.
  std::vector<int> use_counts() const;
};

/// The debiasing branches exist in training only, so a model keeps none of their parameters.
inline bool is_debias_parameter(std::string_view name) { return name.starts_with("debias_head."); }

/// The outputs that networks name.
namespace output {
inline const std::string logits = "logits";
/// The pooled input of the classifier.
inline const std::string feature = "feature";
/// Of the debiasing branches 1 to 3, which exist in training only.
inline std::string branch_logits(int branch) { return "debias_head.logits" + std::to_string(branch); }
inline std::string branch_feature(int branch) { return "debias_head.feature" + std::to_string(branch); }
}  // namespace output

}  // namespace evact
