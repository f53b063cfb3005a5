#pragma once

#include <cmath>

#include "evact/models/network.h"

namespace evact {

/// Adds operations to a graph together with the parameters that they own.
struct Layers {
  /// How kernels start: normal with variance 2 / fan-out, or uniform with variance 2 / (fan-in + fan-out).
  enum Start { kaiming, xavier };

  Graph& graph;
  Parameter::Role role = Parameter::learned;
  bool fixed_statistics = false;
  Start start = kaiming;
  /// Kernels that see one frame at a time are stored without their time axis.
  bool flat_kernels = false;

  Value conv(op::Conv conv, Value x) const {
    const auto [t, h, w] = conv.window.kernel;
    Shape shape{conv.channels, graph.channels(x) / conv.groups, t, h, w};
    const auto fan = [&](int64_t channels) {
      return static_cast<double>(channels * element_count({shape.begin() + 2, shape.end()}));
    };
    const Init init = start == kaiming ? Init{Init::normal, std::sqrt(2 / fan(shape[0]))}
                                       : Init{Init::uniform, std::sqrt(6 / fan(shape[0] + shape[1]))};
    if (flat_kernels) shape.erase(shape.begin() + 2);
    graph.declare({conv.name + ".weight", shape, init, role});
    return graph.add(std::move(conv), {x});
  }

  /// A bare convolution, `unit`.conv.
  Value conv(const std::string& unit, Value x, int64_t channels, const Window& window,
             int64_t groups = 1) const {
    return conv({.name = unit + ".conv", .channels = channels, .window = window, .groups = groups}, x);
  }

  Value norm(const std::string& unit, Value x, double initial_scale = 1) const {
    const std::string name = unit + ".bn";
    const Shape shape{graph.channels(x)};
    graph.declare({name + ".weight", shape, {Init::constant, initial_scale}, role});
    graph.declare({name + ".bias", shape, {}, role});
    graph.declare({name + ".running_mean", shape, {}, Parameter::statistic});
    graph.declare({name + ".running_var", shape, {Init::constant, 1}, Parameter::statistic});
    return graph.add(op::BatchNorm{name, fixed_statistics}, {x});
  }

  Value relu(Value x) const { return graph.add(op::Relu{}, {x}); }

  Value conv_norm_relu(const std::string& unit, Value x, int64_t channels, const Window& window,
                       int64_t groups = 1) const {
    return relu(norm(unit, conv(unit, x, channels, window, groups)));
  }

  Value linear(const std::string& name, Value x, int64_t channels, Init init) const {
    graph.declare({name + ".weight", {channels, graph.channels(x)}, init, role});
    graph.declare({name + ".bias", {channels}, {}, role});
    return graph.add(op::Linear{name, channels}, {x});
  }

  /// A linear layer without a bias.
  Value product(const std::string& name, Value x, int64_t channels, Init init) const {
    graph.declare({name + ".weight", {channels, graph.channels(x)}, init, role});
    return graph.add(op::Linear{.name = name, .channels = channels, .has_bias = false}, {x});
  }

  /// Dropout, then a linear layer.
  Value classifier(const std::string& name, Value feature, int64_t classes, double dropout,
                   double deviation = 0.01) const {
    return linear(name, graph.add(op::Dropout{dropout}, {feature}), classes, {Init::normal, deviation});
  }

  Value distance(const std::string& name, Value x, int64_t centres, Init init = {}) const {
    graph.declare({name + ".scale", {graph.channels(x)}, {Init::constant, 1}, Parameter::statistic});
    graph.declare({name + ".centres", {centres, graph.channels(x)}, init, role});
    return graph.add(op::Distance{name, centres}, {x});
  }

  Value standardise(const std::string& name, Value x) const {
    graph.declare({name + ".mean", {graph.channels(x)}, {}, Parameter::statistic});
    graph.declare({name + ".scale", {graph.channels(x)}, {Init::constant, 1}, Parameter::statistic});
    return graph.add(op::Standardise{name}, {x});
  }
};

}  // namespace evact
