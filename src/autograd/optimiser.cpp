#include "optimiser.h"

#include <algorithm>
#include <cmath>

#include <ATen/core/grad_mode.h>
#include <ATen/ops/_foreach_lerp.h>
#include <ATen/ops/_foreach_norm.h>
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/_fused_sgd.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros_like.h>

namespace evact {
namespace {

const std::string momentum_prefix = "momentum/";
const std::string variance_prefix = "variance/";
const std::string average_prefix = "average/";

constexpr double adam_beta2 = 0.999;
constexpr double adam_epsilon = 1e-8;

void normalise_rows(const at::Tensor& rows) { rows.div_(rows.square().sum(1, true).sqrt()); }

}  // namespace

at::Tensor total_norm(const TorchTensors& gradients) {
  std::vector<at::Tensor> vectors;
  // Gradients are dense, so any layout can be read as one vector.
  for (const auto& [name, gradient] : gradients)
    vectors.push_back(gradient.as_strided({gradient.numel()}, {1}));
  if (vectors.at(0).is_cuda()) return at::stack(at::_foreach_norm(vectors)).to(at::kDouble).norm();
  // On the CPU, dot is faster and more exact than norm.
  double squares = 0;
  for (const at::Tensor& vector : vectors) squares += vector.dot(vector).item<double>();
  return at::scalar_tensor(std::sqrt(squares), at::kDouble);
}

Optimiser::Optimiser(const Graph& graph, TorchTensors parameters, const OptimiserOptions& options)
    : parameters_(std::move(parameters)), options_(options) {
  for (const Parameter& parameter : graph.parameters) {
    const std::string& name = parameter.name;
    const at::Tensor value = parameters_.at(name).detach();
    if (parameter.has_unit_rows) normalise_rows(unit_rows_.emplace_back(value));
    if (parameter.role == Parameter::learned) {
      state_[momentum_prefix + name] = at::zeros_like(value);
      if (options.kind == OptimiserKind::adamw) state_[variance_prefix + name] = at::zeros_like(value);
    }
    if (options.average_decay > 0 && parameter.role != Parameter::frozen && !is_training_parameter(name)) {
      state_[average_prefix + name] = value.clone();
    }
  }
  const auto fast = std::ranges::find_if(
      options.fast_layers, [&](const std::string& layer) { return parameters_.contains(layer + ".weight"); });
  if (fast != options.fast_layers.end()) fast_layer_ = *fast;
}

double Optimiser::rate_of(const std::string& name) const {
  double rate = options_.rate * (is_backbone_parameter(name) ? 1 : options_.head_rate_factor);
  if (name.ends_with(".bias") && !name.ends_with(".bn.bias")) rate *= options_.bias_rate_factor;
  return name.starts_with(fast_layer_ + ".") ? rate * options_.fast_layer_factor : rate;
}

void Optimiser::update(const TorchTensors& gradients, double gradient_norm, int64_t step,
                       double rate_factor) {
  const at::NoGradGuard no_recording;
  std::map<std::pair<double, double>, Group> groups;  // by rate and decay
  for (const auto& [name, gradient] : gradients) {
    const at::Tensor& parameter = parameters_.at(name);
    const double decay = options_.decay_all || parameter.dim() > 1 ? options_.weight_decay : 0;
    Group& group = groups[{rate_of(name) * rate_factor, decay}];
    group.parameters.push_back(parameter);
    group.gradients.push_back(gradient);
    group.momenta.push_back(state_.at(momentum_prefix + name));
    if (options_.kind == OptimiserKind::adamw) group.variances.push_back(state_.at(variance_prefix + name));
  }
  const double excess = options_.clip > 0 ? (gradient_norm + 1e-6) / options_.clip : 0;
  for (const auto& [key, group] : groups) update_group(group, step, key.first, key.second, excess);
  for (const at::Tensor& rows : unit_rows_) normalise_rows(rows);
  update_averages(step);
}

void Optimiser::update_group(const Group& group, int64_t step, double rate, double decay,
                             double excess) const {
  const auto scalar = [&](double value) {
    return at::scalar_tensor(value, group.parameters.front().options());
  };
  const auto divisor = excess > 1 ? std::optional(scalar(excess)) : std::nullopt;
  if (options_.kind == OptimiserKind::adamw) {
    const std::vector steps(group.parameters.size(), scalar(static_cast<double>(step + 1)));
    at::_fused_adamw_(group.parameters, group.gradients, group.momenta, group.variances, {}, steps, rate,
                      options_.momentum, adam_beta2, decay, adam_epsilon, /*amsgrad=*/false,
                      /*maximize=*/false, divisor);
  } else {
    // The kernel wants no buffer when there is no momentum.
    at::_fused_sgd_(group.parameters, group.gradients,
                    options_.momentum > 0 ? group.momenta : at::TensorList(), decay, options_.momentum, rate,
                    /*dampening=*/0, options_.nesterov, /*maximize=*/false,
                    /*is_first_step=*/false, divisor);
  }
}

void Optimiser::update_averages(int64_t step) const {
  std::vector<at::Tensor> averages;
  std::vector<at::Tensor> targets;
  for (const auto& [name, average] : state_) {
    if (!name.starts_with(average_prefix)) continue;
    averages.push_back(average);
    targets.push_back(parameters_.at(name.substr(average_prefix.size())));
  }
  // The average forgets faster at first, so that a short run is not held back by its starting point.
  const auto steps = static_cast<double>(step);
  const double decay = std::min(options_.average_decay, (1 + steps) / (10 + steps));
  if (!averages.empty()) at::_foreach_lerp_(averages, targets, 1 - decay);
}

const at::Tensor& Optimiser::averaged(const std::string& name) const {
  const auto average = state_.find(average_prefix + name);
  return average == state_.end() ? parameters_.at(name) : average->second;
}

}  // namespace evact
