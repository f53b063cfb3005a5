#include <algorithm>
#include <optional>
#include <utility>

#include "evact/core/error.h"
#include "evact/models/heads.h"
#include "evact/models/parameters.h"

namespace evact {
namespace {

constexpr std::string_view remedy = "check that the weights and the config describe the same network";

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool is_training_only(std::string_view name) {
  return name == examples_name || is_score_statistic(name) || is_training_parameter(name) ||
         name.starts_with(int8_prefix) || name.ends_with(".num_batches_tracked");
}

/// Hands out stored tensors, and notices those that nobody asked for.
class Stock {
 public:
  Stock(const Weights& stored, std::string_view source) : source_(source) {
    constexpr std::string_view wrapper = "module.";  // left by DataParallel
    for (const auto& [name, tensor] : stored)
      left_[name.substr(name.starts_with(wrapper) ? wrapper.size() : 0)] = tensor;
  }

  bool has(const std::string& name) const { return left_.contains(name); }
  const Shape& shape(const std::string& name) const { return left_.at(name).shape(); }

  Tensor take(const std::string& name) {
    auto entry = left_.extract(name);
    if (!entry) throw Error("{}: the tensor {} is missing; {}", source_, name, remedy);
    if (!all_finite(entry.mapped()))
      throw Error("{}: the tensor {} holds values that are not finite", source_, name);
    return entry.mapped();
  }

  Tensor take(const std::string& name, const Shape& shape) {
    Tensor tensor = take(name);
    if (tensor.shape() != shape) {
      throw Error("{}: the tensor {} has shape {} where {} is needed; {}", source_, name,
                  to_string(tensor.shape()), to_string(shape), remedy);
    }
    return tensor;
  }

  /// Throws if a tensor is left that is neither training-only nor under the prefix `spare`.
  void check_used(std::optional<std::string_view> spare = {}) const {
    for (const auto& [name, tensor] : left_) {
      if (is_training_only(name) || (spare && name.starts_with(*spare))) continue;
      throw Error("{}: the network has no place for the tensor {}; {}", source_, name, remedy);
    }
  }

 private:
  Weights left_;
  std::string_view source_;
};

/// torchvision's name for a parameter, or nothing where an image network has no counterpart.
std::optional<std::string> image_network_name(std::string name) {
  if (!name.starts_with("backbone.") || contains(name, "fast_path.") || contains(name, "_lateral")) return {};
  constexpr std::array<std::pair<std::string_view, std::string_view>, 9> renamings{{
      {"backbone.", ""},
      {".net.", "."},
      {"slow_path.", ""},
      {"downsample.conv.", "downsample.0."},
      {"downsample.bn.", "downsample.1."},
      {"conv1.bn.", "bn1."},
      {"conv2.bn.", "bn2."},
      {"conv3.bn.", "bn3."},
      {".conv.", "."},
  }};
  for (const auto& [from, to] : renamings) {
    if (const size_t at = name.find(from); at != std::string::npos) name.replace(at, from.size(), to);
  }
  return name;
}

/// The channels that a lateral connection adds to the input of a convolution.
int64_t lateral_channels(const Graph& graph, const std::string& kernel_name) {
  for (const Node& node : graph.nodes) {
    const auto* conv = std::get_if<op::Conv>(&node.op);
    if (conv == nullptr || conv->name + ".weight" != kernel_name) continue;
    const Node& source = graph.nodes[node.inputs.front()];
    if (std::holds_alternative<op::Concat>(source.op)) return graph.channels(source.inputs.back());
  }
  return 0;
}

/// Input channels beyond those of `flat` get zeros.
Tensor inflate(const Tensor& flat, const Shape& shape, Inflation inflation) {
  Tensor kernel(shape, 0);
  const int64_t steps = shape[2];
  const int64_t plane = shape[3] * shape[4];
  for (int64_t out = 0; out < shape[0]; ++out) {
    for (int64_t in = 0; in < flat.shape()[1]; ++in) {
      for (int64_t step = 0; step < steps; ++step) {
        if (inflation == Inflation::centre && step != steps / 2) continue;
        const auto parts = static_cast<float>(inflation == Inflation::mean ? steps : 1);
        std::ranges::transform(flat.row(out).subspan(in * plane, plane),
                               &kernel.row(out)[(in * steps + step) * plane],
                               [&](float value) { return value / parts; });
      }
    }
  }
  return kernel;
}

Weights take_image_network(const Graph& graph, Stock& stock, Inflation inflation) {
  Weights weights;
  for (const auto& [name, shape, init, role, unit_rows] : graph.parameters) {
    const auto image_name = image_network_name(name);
    if (!image_name) continue;
    if (contains(name, "slow_path.layer1.0.downsample") && !stock.has(*image_name)) {
      // With basic blocks, only the lateral makes this shortcut a convolution. It starts as the identity.
      if (shape.size() == 1) continue;
      const Tensor& kernel = weights[name] = Tensor(shape, 0);
      for (int64_t channel = 0; channel < shape[0]; ++channel) kernel.row(channel)[channel] = 1;
      continue;
    }
    if (shape.size() < 5) {
      weights[name] = stock.take(*image_name, shape);
    } else {
      const Shape flat{shape[0], shape[1] - lateral_channels(graph, name), shape[3], shape[4]};
      weights[name] = inflate(stock.take(*image_name, flat), shape, inflation);
    }
  }
  stock.check_used("fc.");
  return weights;
}

Weights take_transformer(const Graph& graph, Stock& stock) {
  constexpr std::string_view prefix = "backbone.";
  Weights weights;
  for (const auto& [name, shape, init, role, unit_rows] : graph.parameters) {
    if (name.starts_with(prefix)) weights[name] = stock.take(name.substr(prefix.size()), shape);
  }
  stock.check_used("embeddings.mask_token");
  return weights;
}

}  // namespace

Weights take_weights(const Graph& graph, const Weights& stored, std::string_view source) {
  Stock stock(stored, source);
  Weights weights;
  for (const Parameter& parameter : graph.parameters)
    weights[parameter.name] = stock.take(parameter.name, parameter.shape);
  stock.check_used();
  return weights;
}

Weights take_pretrained(const Graph& graph, const Weights& stored, Inflation inflation, bool keep_heads,
                        std::string_view source) {
  Stock stock(stored, source);
  const bool wants_transformer = graph.outputs.contains("backbone.patches");
  if (wants_transformer !=
      (stock.has("embeddings.cls_token") || stock.has("backbone.embeddings.cls_token"))) {
    throw Error(
        "{}: these are {}the weights of a DINOv2 transformer; use them with {}", source,
        wants_transformer ? "not " : "",
        wants_transformer ? "--config quick, or another config of their own network" : "--config default");
  }
  if (stock.has("embeddings.cls_token")) return take_transformer(graph, stock);
  if (stock.has("conv1.weight")) return take_image_network(graph, stock, inflation);
  Weights weights;
  for (const auto& [name, shape, init, role, unit_rows] : graph.parameters) {
    if (!is_backbone_parameter(name)) {
      if (!keep_heads || !stock.has(name)) continue;
      const Shape& found = stock.shape(name);
      if ((contains(name, "fc") || is_head_parameter(name)) && found.size() == shape.size() &&
          found[0] != shape[0])
        continue;
    }
    weights[name] = stock.take(name, shape);
  }
  stock.check_used("cls_head.");
  return weights;
}

std::optional<int> debias_kernel(const Weights& stored) {
  const Stock stock(stored, "");
  const std::string name = "debias_head.f1_conv3d.conv.weight";
  if (!stock.has(name) || stock.shape(name).size() != 5) return {};
  return static_cast<int>(stock.shape(name)[2]);
}

int count_classes(const Weights& stored, std::string_view source) {
  Stock stock(stored, source);
  for (const std::string& name : {bayesian_name + ".bias_mu", std::string("cls_head.fc_centers.weight")}) {
    if (stock.has(name) && !stock.shape(name).empty()) return static_cast<int>(stock.shape(name)[0]);
  }
  return static_cast<int>(stock.take(classifier_name + ".bias").size());
}

}  // namespace evact
