#pragma once

#include <cmath>

#include "evact/graph/graph.h"

namespace evact {

/// Adds operations to a graph together with the parameters that they own.
struct Layers {
  Graph& graph;
  Parameter::Role role = Parameter::learned;
  bool fixed_statistics = false;

  /// A bare convolution, `unit`.conv, which starts normal with variance 2 / fan-out.
  Value conv(const std::string& unit, Value x, int64_t channels, const Window& window) const {
    const auto [t, h, w] = window.kernel;
    const Init init{Init::normal, std::sqrt(2.0 / static_cast<double>(channels * t * h * w))};
    graph.parameters.push_back({unit + ".conv.weight", {channels, graph.channels(x), t, h, w}, init, role});
    return graph.add(op::Conv{unit + ".conv", channels, window}, {x});
  }

  Value norm(const std::string& unit, Value x, double initial_scale = 1) const {
    const std::string name = unit + ".bn";
    const Shape shape{graph.channels(x)};
    graph.parameters.push_back({name + ".weight", shape, {Init::constant, initial_scale}, role});
    graph.parameters.push_back({name + ".bias", shape, {}, role});
    graph.parameters.push_back({name + ".running_mean", shape, {}, Parameter::statistic});
    graph.parameters.push_back({name + ".running_var", shape, {Init::constant, 1}, Parameter::statistic});
    return graph.add(op::BatchNorm{name, fixed_statistics}, {x});
  }

  Value relu(Value x) const { return graph.add(op::Relu{}, {x}); }

  Value conv_norm_relu(const std::string& unit, Value x, int64_t channels, const Window& window) const {
    return relu(norm(unit, conv(unit, x, channels, window)));
  }

  Value linear(const std::string& name, Value x, int64_t channels, Init init) const {
    graph.declare({name + ".weight", {channels, graph.channels(x)}, init, role});
    graph.declare({name + ".bias", {channels}, {}, role});
    return graph.add(op::Linear{name, channels}, {x});
  }

  /// Dropout, then a linear layer.
  Value classifier(const std::string& name, Value feature, int64_t classes, double dropout) const {
    return linear(name, graph.add(op::Dropout{dropout}, {feature}), classes, {Init::normal, 0.01});
  }
};

}  // namespace evact
