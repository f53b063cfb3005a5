#include "evact/engine/sliding.h"

#include <algorithm>

#include "evact/graph/passes.h"
#include "evact/graph/steps.h"
#include "program.h"

namespace evact {

struct SlidingEngine::State {
  InferenceGraph whole;
  Compute compute;
  int length;
  SteppedGraph cut = cut_into_steps(whole.graph);
  Program step{cut.step, whole.weights, compute};
  Program window{cut.window, whole.weights, compute};

  /// Stands in for a frame before the first. What is made of it lies outside every window.
  Tensor blank(Value value, const Shape& frame) const {
    const Shape shape = whole.graph.shapes({1, frame[3], length, frame[1], frame[2]})[value];
    return {{1, shape[3], shape[4], shape[1]}, 0};
  }

  static Weights run(Program& program, const std::vector<Tensor>& tensors) {
    std::vector<Program::Input> inputs;
    for (const Tensor& tensor : tensors) inputs.push_back({tensor.shape(), tensor.data()});
    return program.run(inputs);
  }
};

SlidingEngine::SlidingEngine(const Graph& graph, const Weights& weights, const Compute& compute, int length)
    : state_(new State{simplify_for_inference(graph, weights, runner_outputs(graph)), compute, length}) {}

SlidingEngine::~SlidingEngine() = default;

void SlidingEngine::use_threads(int threads) {
  for (Program* program : {&state_->step, &state_->window}) program->use_threads(threads);
}

void SlidingEngine::advance(History& history, const Tensor& frame) {
  State& state = *state_;
  std::vector<Tensor> inputs{frame};
  for (const auto& [value, age] : state.cut.step_inputs) {
    inputs.push_back(age <= std::ssize(history) ? history.end()[-age].at(SteppedGraph::name_of(value))
                                                : state.blank(value, frame.shape()));
  }
  history.push_back(state.cut.step.outputs.empty() ? Weights() : State::run(state.step, inputs));
  history.back()[SteppedGraph::name_of(Graph::input)] = frame;
  if (std::ssize(history) > state.length) history.pop_front();
}

NetworkOutput SlidingEngine::conclude(const History& history) {
  std::vector<Tensor> inputs;
  for (const auto& [value, skipped] : state_->cut.window_inputs) {
    const std::string name = SteppedGraph::name_of(value);
    Shape shape = history.back().at(name).shape();
    shape[0] = std::ssize(history) - skipped;
    const Tensor& steps = inputs.emplace_back(shape);
    for (int64_t t = 0; t < shape[0]; ++t)
      std::ranges::copy(history[skipped + t].at(name).values(), steps.row(t).begin());
  }
  NetworkOutput result;
  for (const auto& [name, row] : State::run(state_->window, inputs))
    result[name] = row.reshaped({1, row.size()});
  return result;
}

}  // namespace evact
