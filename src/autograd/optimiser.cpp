#include "optimiser.h"

#include <algorithm>
#include <cmath>

#include <ATen/core/grad_mode.h>
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/_fused_sgd.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/zeros_like.h>

namespace evact {
namespace {

const std::string momentum_prefix = "momentum/";
const std::string variance_prefix = "variance/";
const std::string average_prefix = "average/";

constexpr double adam_beta2 = 0.999;
constexpr double adam_epsilon = 1e-8;

}  // namespace

Optimiser::Optimiser(const Graph& graph, TorchTensors parameters, const OptimiserOptions& options)
    : parameters_(std::move(parameters)), options_(options) {
  for (const Parameter& parameter : graph.parameters) {
    const std::string& name = parameter.name;
    const at::Tensor value = parameters_.at(name).detach();
    if (parameter.role == Parameter::learned) {
      state_[momentum_prefix + name] = at::zeros_like(value);
      if (options.kind == OptimiserKind::adamw) state_[variance_prefix + name] = at::zeros_like(value);
    }
    if (options.average_decay > 0 && parameter.role != Parameter::frozen && !is_debias_parameter(name)) {
      state_[average_prefix + name] = value.clone();
    }
  }
}

double Optimiser::gradient_norm() const {
  double squares = 0;
  for (const auto& [name, parameter] : parameters_) {
    const at::Tensor& gradient = parameter.grad();
    if (!gradient.defined()) continue;
    // Gradients are dense, so any layout can be read as one vector.
    const at::Tensor flat = gradient.as_strided({gradient.numel()}, {1});
    squares += flat.dot(flat).item<double>();
  }
  return std::sqrt(squares);
}

void Optimiser::update(int64_t step, double rate_factor, double gradient_norm) {
  const at::NoGradGuard no_recording;
  const double excess = options_.clip > 0 ? (gradient_norm + 1e-6) / options_.clip : 0;
  const at::Tensor divisor = excess > 1 ? at::scalar_tensor(excess, at::kFloat) : at::Tensor();
  // The average forgets faster at first, so that a short run is not held back by its starting point.
  const auto steps = static_cast<double>(step);
  const double decay = std::min(options_.average_decay, (1 + steps) / (10 + steps));

  for (auto& [name, parameter] : parameters_) {
    if (parameter.grad().defined()) {
      const double factor = name.starts_with("backbone.") ? 1 : options_.head_rate_factor;
      update_parameter(name, step, options_.rate * rate_factor * factor, divisor);
      parameter.mutable_grad().reset();
    }
    if (const auto average = state_.find(average_prefix + name); average != state_.end()) {
      average->second.lerp_(parameter, 1 - decay);
    }
  }
}

void Optimiser::update_parameter(const std::string& name, int64_t step, double rate,
                                 const at::Tensor& gradient_divisor) {
  const at::Tensor& parameter = parameters_.at(name);
  const at::Tensor& momentum = state_.at(momentum_prefix + name);
  const double decay = options_.decay_all || parameter.dim() > 1 ? options_.weight_decay : 0;
  const auto divisor = gradient_divisor.defined() ? std::optional(gradient_divisor) : std::nullopt;
  if (options_.kind == OptimiserKind::adamw) {
    at::_fused_adamw_(parameter, parameter.grad(), momentum, state_.at(variance_prefix + name), {},
                      at::scalar_tensor(step + 1, at::kFloat), rate, options_.momentum, adam_beta2, decay,
                      adam_epsilon,
                      /*amsgrad=*/false, /*maximize=*/false, divisor);
  } else {
    // The kernel wants no buffer when there is no momentum.
    at::_fused_sgd_(parameter, parameter.grad(),
                    options_.momentum > 0 ? at::TensorList(momentum) : at::TensorList(), decay,
                    options_.momentum, rate, /*dampening=*/0, options_.nesterov, /*maximize=*/false,
                    /*is_first_step=*/false, divisor);
  }
}

const at::Tensor& Optimiser::averaged(const std::string& name) const {
  const auto average = state_.find(average_prefix + name);
  return average == state_.end() ? parameters_.at(name) : average->second;
}

}  // namespace evact
