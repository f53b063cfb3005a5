#include "evact/engine/sliding.h"

#include <algorithm>

#include "evact/graph/passes.h"
#include "evact/graph/steps.h"
#include "program.h"

namespace evact {

namespace {

/// Without the kernels that only `rest` reads, which would otherwise never be freed.
InferenceGraph part_of(const Graph& part, const Graph& rest, Weights weights) {
  const auto layers = [](const Graph& graph) {
    std::set<std::string> names;
    for (const Node& node : graph.nodes) {
      if (const std::string* name = layer_name(node)) names.insert(*name);
    }
    return names;
  };
  for (const std::set<std::string> own = layers(part); const std::string& name : layers(rest)) {
    if (!own.contains(name)) weights.erase(name + ".weight");
  }
  return {part, std::move(weights)};
}

}  // namespace

struct SlidingEngine::State {
  State(InferenceGraph network, const Compute& compute, int frames)
      : whole(network.graph),
        threads(compute.threads),
        length(frames),
        cut(cut_into_steps(whole)),
        step(part_of(cut.step, cut.window, network.weights), compute.precision),
        window(part_of(cut.window, cut.step, std::move(network.weights)), compute.precision) {}

  Graph whole;
  int threads;
  int length;
  SteppedGraph cut;
  Program step;
  Program window;

  /// Stands in for a frame before the first. What is made of it lies outside every window.
  Tensor blank(Value value, const Shape& frame) const {
    const Shape shape = whole.shapes({1, frame[3], length, frame[1], frame[2]})[value];
    return {{1, shape[3], shape[4], shape[1]}, 0};
  }

  Weights run(Program& program, const std::vector<Tensor>& tensors) const {
    std::vector<Program::Input> inputs;
    for (const Tensor& tensor : tensors) inputs.push_back({tensor.shape(), tensor.data()});
    return program.run(inputs, threads);
  }
};

SlidingEngine::SlidingEngine(const Graph& graph, Weights weights, const Compute& compute, int length)
    : state_(std::make_unique<State>(prepare_for_engine(graph, std::move(weights), compute.precision),
                                     compute, length)) {}

SlidingEngine::~SlidingEngine() = default;

void SlidingEngine::use_threads(int threads) { state_->threads = threads; }

void SlidingEngine::advance(History& history, const Tensor& frame) {
  State& state = *state_;
  std::vector<Tensor> inputs{frame};
  for (const auto& [value, age] : state.cut.step_inputs) {
    inputs.push_back(age <= std::ssize(history) ? history.end()[-age].at(SteppedGraph::name_of(value))
                                                : state.blank(value, frame.shape()));
  }
  history.push_back(state.cut.step.outputs.empty() ? Weights() : state.run(state.step, inputs));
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
  for (const auto& [name, row] : state_->run(state_->window, inputs))
    result[name] = row.reshaped({1, row.size()});
  return result;
}

}  // namespace evact
