#include "evact/autograd/trainer.h"

#include <cmath>

#include <ATen/core/grad_mode.h>
#include <ATen/ops/tensor.h>

#include "losses.h"
#include "optimiser.h"
#include "runtime.h"

namespace evact {
namespace {

class AutogradRunner final : public Runner {
 public:
  AutogradRunner(Graph graph, const Weights& weights, Precision precision)
      : graph_(std::move(graph)), parameters_(load_parameters(graph_, weights)), precision_(precision) {}

  NetworkOutput run(const Tensor& clips) override {
    const at::NoGradGuard no_recording;
    const TorchTensors outputs =
        interpret(graph_, parameters_, borrow(clips), runner_outputs(graph_), {precision_});
    const auto rows = [&](const std::string& name) {
      return outputs.contains(name) ? to_host(outputs.at(name).movedim(1, -1).flatten(1)) : Tensor();
    };
    return {rows(output::logits), rows(output::feature)};
  }

 private:
  Graph graph_;
  TorchTensors parameters_;
  Precision precision_;
};

}  // namespace

struct Trainer::State {
  Graph graph;
  TorchTensors parameters;
  Objective objective;
  Optimiser optimiser;
  Precision precision;

  TorchTensors everything() const {
    TorchTensors all = optimiser.state();
    all.insert(parameters.begin(), parameters.end());
    return all;
  }
};

Trainer::Trainer(Graph graph, const Weights& weights, const Objective& objective,
                 const OptimiserOptions& optimiser, const Compute& compute) {
  prepare_libtorch(compute.threads);
  const TorchTensors parameters = load_parameters(graph, weights);
  Optimiser updater(graph, parameters, optimiser);
  state_ =
      std::make_unique<State>(std::move(graph), parameters, objective, std::move(updater), compute.precision);
}

Trainer::~Trainer() = default;

StepReport Trainer::step(const Batch& batch, StepSettings settings) {
  State& state = *state_;
  const at::Tensor labels = at::tensor(at::IntArrayRef(batch.labels));
  const TorchTensors outputs = interpret(state.graph, state.parameters, borrow(batch.clips),
                                         loss_inputs(state.graph), {state.precision, &settings.random});
  StepReport report;
  at::Tensor loss;
  for (const auto& [name, term] :
       loss_terms(outputs, labels, state.objective, settings.annealing, settings.step)) {
    report.terms[name] = term.item<double>();
    loss = loss.defined() ? loss.add(term) : term;
  }
  const at::Tensor& logits = outputs.at(output::logits);
  report.loss = loss.item<double>();
  // The clamp would hide infinite logits from the loss.
  if (!std::isfinite(report.loss + logits.sum().item<double>()))
    throw Diverged("the loss is no longer finite");
  report.accuracy = logits.argmax(1).eq(labels).sum().item<double>() /
                    std::max(1.0, labels.ne(negative_label).sum().item<double>());

  loss.backward();
  report.gradient_norm = state.optimiser.gradient_norm();
  if (!std::isfinite(report.gradient_norm)) throw Diverged("the gradient of the loss is no longer finite");
  state.optimiser.update(settings.step, settings.rate_factor, report.gradient_norm);
  return report;
}

Weights Trainer::model_weights() const {
  Weights weights;
  for (const auto& [name, parameter] : state_->parameters) {
    if (!is_debias_parameter(name)) weights[name] = to_host(state_->optimiser.averaged(name));
  }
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
  for (const auto& [name, tensor] : state_->everything()) {
    const auto stored = state.find(name);
    if (stored == state.end() || tensor.sizes() != stored->second.shape()) {
      throw Error("the checkpoint's tensor {} is missing or has another shape", name);
    }
    tensor.detach().copy_(borrow(stored->second));
  }
}

std::unique_ptr<Runner> make_autograd_runner(const Graph& graph, const Weights& weights,
                                             const Compute& compute) {
  prepare_libtorch(compute.threads);
  return std::make_unique<AutogradRunner>(graph, weights, compute.precision);
}

}  // namespace evact
