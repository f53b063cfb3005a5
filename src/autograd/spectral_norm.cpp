#include "spectral_norm.h"

#include <algorithm>

#include <ATen/core/grad_mode.h>
#include <ATen/ops/conv3d.h>

#include "draws.h"

namespace evact {

SpectralNorm::SpectralNorm(const Graph& graph, double bound) : bound_(bound) {
  for (const Node& node : graph.nodes) {
    const auto* conv = std::get_if<op::Conv>(&node.op);
    if (bound == 0 || conv == nullptr || is_training_parameter(conv->name)) continue;
    const Layer layer{*conv, node.inputs.front()};
    if (std::ranges::find(graph.parameters, layer.kernel_name(), &Parameter::name)->role ==
        Parameter::learned)
      layers_.push_back(layer);
  }
}

at::Tensor SpectralNorm::Layer::apply(const at::Tensor& x, const at::Tensor& kernel) const {
  return at::conv3d(x, with_time_axis(kernel), {}, conv.window.stride, conv.window.padding, 1, conv.groups);
}

void SpectralNorm::prepare(const std::vector<Shape>& shapes, const TorchTensors& parameters) {
  if (!vectors_.empty()) return;
  for (const Layer& layer : layers_) {
    Shape shape = shapes[layer.input];
    shape[0] = 1;
    // A kernel of one cell stretches as its matrix does, at any size.
    if (layer.conv.window.kernel == Extent{1, 1, 1}) std::fill(shape.begin() + 2, shape.end(), 1);
    Random random(0, layer.conv.name);
    vectors_[layer.vector_name()] =
        draw_normal(element_count(shape), random).view(shape).to(parameters.at(layer.kernel_name()).device());
  }
  constexpr int first_iterations = 10;
  for (int i = 0; i < first_iterations; ++i) iterate(parameters);
}

void SpectralNorm::iterate(const TorchTensors& parameters) const {
  for (const Layer& layer : layers_) {
    const at::Tensor& vector = vectors_.at(layer.vector_name());
    // The gradient of |Wv|^2 points along W'Wv.
    const at::Tensor x = vector.detach().requires_grad_();
    layer.apply(x, parameters.at(layer.kernel_name()).detach()).square().sum().backward();
    const at::Tensor length = x.grad().norm();
    vector.copy_(x.grad().div(length).where(length.gt(0), vector));
  }
}

TorchTensors SpectralNorm::bounded(TorchTensors parameters) const {
  if (vectors_.empty()) return parameters;
  for (const Layer& layer : layers_) {
    at::Tensor& kernel = parameters.at(layer.kernel_name());
    kernel =
        kernel.div(layer.apply(vectors_.at(layer.vector_name()), kernel).norm().div(bound_).clamp_min(1));
  }
  return parameters;
}

void SpectralNorm::restore(const Weights& state, Device device) {
  for (const Layer& layer : layers_) {
    if (const auto stored = state.find(layer.vector_name()); stored != state.end())
      vectors_[stored->first] = to_device(stored->second, device).contiguous();
  }
}

}  // namespace evact
