#include "evact/autograd/trainer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>

#include "draws.h"
#include "executor.h"
#include "losses.h"
#include "optimiser.h"
#include "runtime.h"
#include "spectral_norm.h"

namespace evact {
namespace {

const std::string labels_name = "labels";
const std::string values_name = "values";
const std::string noise_name = "noise";
// A step's results are gradients, under the names of their parameters, and scalars under these.
const std::string term_prefix = "term ";
const std::string loss_name = "loss";
const std::string logit_sum_name = "logit sum";
const std::string correct_name = "correct";
const std::string norm_name = "gradient norm";

/// Takes the scalars out of `results`, in one copy. It is the only time in a step that the host waits for a
/// GPU.
std::map<std::string, double> take_scalars(TorchTensors& results) {
  std::vector<std::string> names;
  std::vector<at::Tensor> tensors;
  for (const auto& [name, tensor] : results) {
    if (tensor.dim() > 0) continue;
    names.push_back(name);
    tensors.push_back(tensor);
  }
  const at::Tensor values = at::stack(tensors).cpu();
  std::map<std::string, double> scalars;
  for (const double* value = values.const_data_ptr<double>(); const std::string& name : names) {
    scalars[name] = *value++;
    results.erase(name);
  }
  return scalars;
}

/// Leaves the first `videos` rows of each output, and keeps the embeddings of any others as their twins.
void set_twins_apart(TorchTensors& outputs, int64_t videos) {
  if (outputs.at(output::logits).size(0) == videos) return;
  const at::Tensor twins = outputs.at(output::embedding).slice(0, videos);
  for (auto& [name, rows] : outputs) rows = rows.slice(0, 0, videos);
  outputs[LossStep::twins] = twins;
}

}  // namespace

struct Trainer::State {
  Graph graph;
  TorchTensors parameters;
  Objective objective;
  Optimiser optimiser;
  Compute compute;
  Executor executor;
  SpectralNorm spectral;

  TorchTensors everything() const {
    TorchTensors all = optimiser.state();
    all.insert(parameters.begin(), parameters.end());
    all.insert(spectral.state().begin(), spectral.state().end());
    return all;
  }

  /// The forward and the backward pass. `inputs` has the clips, the labels and the draws.
  TorchTensors differentiate(const TorchTensors& inputs, const StepSettings& settings) {
    // A step that failed may have left some.
    for (auto& [name, parameter] : parameters) parameter.mutable_grad().reset();
    const at::Tensor& labels = inputs.at(labels_name);
    spectral.iterate(parameters);
    TorchTensors outputs = interpret(graph, spectral.bounded(parameters), inputs.at(Executor::clips),
                                     loss_inputs(graph), forward_mode(compute, &inputs));
    set_twins_apart(outputs, labels.size(0));
    const auto precise = [&](const std::string& name) {
      return inputs.contains(name) ? inputs.at(name).to(at::kDouble) : at::Tensor();
    };
    TorchTensors results;
    at::Tensor loss;
    for (const auto& [name, term] :
         loss_terms({outputs, parameters, labels, precise(values_name), precise(noise_name), objective,
                     settings.annealing, settings.step})) {
      results[term_prefix + name] = term.detach();
      loss = loss.defined() ? loss.add(term) : term;
    }
    const at::Tensor logits = outputs.at(output::logits).detach();
    results[loss_name] = loss.detach();
    results[logit_sum_name] = logits.sum().to(at::kDouble);
    results[correct_name] = logits.argmax(1).eq(labels).sum(at::kDouble);

    loss.backward();
    TorchTensors gradients;
    for (auto& [name, parameter] : parameters) {
      if (parameter.grad().defined()) gradients[name] = std::exchange(parameter.mutable_grad(), {});
    }
    results[norm_name] = total_norm(gradients);
    results.merge(gradients);
    return results;
  }
};

Trainer::Trainer(Graph graph, const Weights& weights, const Objective& objective,
                 const OptimiserOptions& optimiser, const Compute& compute) {
  prepare_libtorch(compute.threads, compute.device);
  const TorchTensors parameters = load_parameters(graph, weights, compute.device);
  Optimiser updater(graph, parameters, optimiser);
  Executor executor(graph, compute);
  SpectralNorm spectral(graph, optimiser.spectral_bound);
  state_ = std::make_unique<State>(std::move(graph), parameters, objective, std::move(updater), compute,
                                   std::move(executor), std::move(spectral));
}

Trainer::~Trainer() = default;

StepReport Trainer::step(const Batch& batch, StepSettings settings) {
  State& state = *state_;
  TorchTensors inputs = draw_for_step(state.graph, batch.clips.shape(), settings.random);
  inputs[Executor::clips] = borrow(batch.clips);
  inputs[labels_name] = at::tensor(at::IntArrayRef(batch.labels));
  if (!batch.values.empty()) inputs[values_name] = at::tensor(batch.values);
  const Graph& graph = state.graph;
  if (const auto count = Formula(state.objective.loss.name())->noise) {
    const auto channels = [&](const std::string& name) { return graph.channels(graph.outputs.at(name)); };
    inputs[noise_name] =
        draw_normal(count(std::ssize(batch.labels), channels(output::logits), channels(output::embedding)),
                    settings.random);
  }
  state.spectral.prepare(shapes_in_step(graph, batch.clips.shape()), state.parameters);
  const auto phase = static_cast<double>(loss_phase(state.objective, settings.step));
  TorchTensors results = state.executor.run(
      inputs, {settings.annealing, phase},
      [&](const TorchTensors& on_device) { return state.differentiate(on_device, settings); });

  const std::map<std::string, double> scalars = take_scalars(results);
  const auto labelled = std::ssize(batch.labels) - std::ranges::count(batch.labels, negative_label);
  StepReport report{.loss = scalars.at(loss_name),
                    .accuracy = scalars.at(correct_name) / std::max(1.0, static_cast<double>(labelled)),
                    .gradient_norm = scalars.at(norm_name)};
  for (const auto& [name, value] : scalars) {
    if (name.starts_with(term_prefix)) report.terms[name.substr(term_prefix.size())] = value;
  }
  // The clamp would hide infinite logits from the loss.
  if (!std::isfinite(report.loss + scalars.at(logit_sum_name)))
    throw Diverged("the loss is no longer finite");
  if (!std::isfinite(report.gradient_norm)) throw Diverged("the gradient of the loss is no longer finite");
  state.optimiser.update(results, report.gradient_norm, settings.step, settings.rate_factor);
  return report;
}

Weights Trainer::model_weights() const {
  TorchTensors kept;
  for (const auto& [name, parameter] : state_->parameters) {
    if (!is_training_parameter(name)) kept[name] = state_->optimiser.averaged(name).detach();
  }
  Weights weights;
  for (const auto& [name, tensor] : state_->spectral.bounded(kept)) weights[name] = to_host(tensor);
  return weights;
}

Weights Trainer::state() const {
  Weights state;
  for (const auto& [name, tensor] : state_->everything()) {
    state[name] = to_host(tensor);
    if (!all_finite(state[name])) throw Diverged("the weights are no longer finite");
  }
  return state;
}

void Trainer::restore(const Weights& state) {
  state_->spectral.restore(state, state_->compute.device);
  for (const auto& [name, tensor] : state_->everything()) {
    const auto stored = state.find(name);
    if (stored == state.end() || tensor.sizes() != stored->second.shape()) {
      throw Error("the checkpoint's tensor {} is missing or has another shape", name);
    }
    tensor.detach().copy_(borrow(stored->second));
  }
}

}  // namespace evact
