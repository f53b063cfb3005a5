#include "vit.h"

#include "layers.h"

namespace evact {
namespace {

constexpr Init starting_weight{Init::normal, 0.02};
constexpr int64_t hidden_ratio = 4;

struct TransformerLayers {
  Graph& graph;

  void declare(const std::string& name, const Shape& shape, Init init = {}) const {
    graph.declare({name, shape, init, Parameter::frozen});
  }

  Value linear(const std::string& name, Value x, int64_t channels) const {
    return Layers{graph, Parameter::frozen}.linear(name, x, channels, starting_weight);
  }

  Value norm(const std::string& name, Value x) const {
    declare(name + ".weight", {graph.channels(x)}, {Init::constant, 1});
    declare(name + ".bias", {graph.channels(x)});
    return graph.add(op::LayerNorm{name}, {x});
  }

  Value scaled_sum(const std::string& name, Value x, Value update) const {
    declare(name, {graph.channels(x)}, {Init::constant, 1});
    return graph.add(op::Add{}, {graph.add(op::ChannelScale{name}, {update}), x});
  }

  Value block(const std::string& name, Value x, int64_t heads) const {
    const int64_t width = graph.channels(x);
    Value y = norm(name + ".norm1", x);
    const auto project = [&](const char* part) {
      return linear(name + ".attention.attention." + part, y, width);
    };
    y = graph.add(op::Attention{heads}, {project("query"), project("key"), project("value")});
    x = scaled_sum(name + ".layer_scale1.lambda1", x, linear(name + ".attention.output.dense", y, width));

    y = linear(name + ".mlp.fc1", norm(name + ".norm2", x), hidden_ratio * width);
    y = linear(name + ".mlp.fc2", graph.add(op::Function{op::Function::gelu}, {y}), width);
    return scaled_sum(name + ".layer_scale2.lambda1", x, y);
  }
};

}  // namespace

VitOutput add_vit(Graph& graph, Value x, const NetworkOptions& options) {
  const TransformerLayers add{graph};
  const int64_t width = options.width;
  const int64_t patch = options.patch;
  const int64_t cells = int64_t{options.position_grid} * options.position_grid;

  const std::string embeddings = "backbone.embeddings";
  const std::string projection = embeddings + ".patch_embeddings.projection";
  add.declare(projection + ".weight", {width, graph.channels(x), patch, patch}, starting_weight);
  add.declare(projection + ".bias", {width});
  add.declare(embeddings + ".cls_token", {1, 1, width}, starting_weight);
  add.declare(embeddings + ".position_embeddings", {1, 1 + cells, width}, starting_weight);
  const Value grid =
      graph.add(op::Conv{projection, width, {{1, patch, patch}, {1, patch, patch}}, true}, {x});

  x = graph.add(op::Tokens{embeddings}, {grid});
  for (int layer = 0; layer < options.layers; ++layer) {
    x = add.block("backbone.encoder.layer." + std::to_string(layer), x, options.heads);
  }
  x = add.norm("backbone.layernorm", x);
  return {graph.add(op::Patches{}, {x, grid}), graph.add(op::ClassToken{}, {x})};
}

}  // namespace evact
